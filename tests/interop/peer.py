"""Reads and writes bags with `rosbags`, for tests and benchmarks to compare with."""

import dataclasses
import json
import sys
import time
from pathlib import Path

import numpy
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.msg import normalize_msgtype


def plain(value):
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
        return {name: plain(getattr(value, name)) for name in names if name.islower()
                and not name.startswith(('__', 'structure_needs'))}
    if isinstance(value, numpy.ndarray):
        return value.tolist()
    return [plain(item) for item in value] if isinstance(value, list) else value


def cat(path):
    """Prints the messages as `rehearse cat` does, decoded by the bag's schemas."""
    with AnyReader([Path(path)]) as reader:
        for connection, timestamp, raw in reader.messages():
            # rosbags files a service's types under another name than it looks them up by.
            data = plain(reader.deserialize(raw, normalize_msgtype(connection.msgtype)))
            print(json.dumps({'topic': connection.topic, 'time': timestamp, 'data': data}))


def write(path, storage, compression):
    store = get_typestore(Stores.ROS2_HUMBLE)
    types = store.types
    writer = Writer(path, version=9, storage_plugin=StoragePlugin[storage])
    writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with writer:
        name = 'sensor_msgs/msg/JointState'
        connection = writer.add_connection('/joints', name, typestore=store)
        for i in range(300):
            stamp = types['builtin_interfaces/msg/Time'](i, 5)
            header = types['std_msgs/msg/Header'](stamp, 'bäse')
            values = numpy.arange(i * 4) / 8
            message = types[name](header, ['a', 'b' * i], values, values[:1], values[:0])
            writer.write(connection, 10**18 + i, store.serialize_cdr(message, name))


def measure(path, mode):
    """Prints the nanoseconds that each message takes, without the start of Python."""
    start = time.perf_counter_ns()
    with AnyReader([Path(path)]) as reader:
        count = 0
        for connection, _, raw in reader.messages():
            if mode == 'decode':
                reader.deserialize(raw, connection.msgtype)
            count += 1
    print((time.perf_counter_ns() - start) / count)


{'cat': cat, 'write': write, 'measure': measure}[sys.argv[1]](*sys.argv[2:])
