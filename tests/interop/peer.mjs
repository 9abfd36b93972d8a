// Reads and writes MCAP with `@mcap/core`, for tests and benchmarks to compare with.

import { createReadStream, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";

import { McapIndexedReader, McapStreamReader, McapWriter, TempBuffer } from "@mcap/core";
import { FileHandleReadable } from "@mcap/nodejs";
import { loadDecompressHandlers } from "@mcap/support";
import zstd from "@foxglove/wasm-zstd";
import lz4 from "lz4js";

const decompressHandlers = await loadDecompressHandlers();

async function indexed(path, visit) {
  const file = await open(path);
  const readable = new FileHandleReadable(file);
  const reader = await McapIndexedReader.Initialize({ readable, decompressHandlers });
  for await (const message of reader.readMessages({ validateCrcs: true })) {
    visit(reader.channelsById.get(message.channelId).topic, message);
  }
  await file.close();
}

async function streamed(path, visit) {
  const reader = new McapStreamReader({ decompressHandlers, validateCrcs: true });
  const topics = new Map();
  for await (const piece of createReadStream(path, { highWaterMark: 1 << 20 })) {
    reader.append(piece);
    for (let record; (record = reader.nextRecord()); ) {
      if (record.type === "Channel") topics.set(record.id, record.topic);
      if (record.type === "Message") visit(topics.get(record.channelId), record);
    }
  }
  if (!reader.done()) throw new Error("the file is incomplete");
}

const readers = { indexed, streamed };

function list(path, reader) {
  return readers[reader](path, (topic, { logTime, data }) => {
    console.log(`${topic} ${logTime} ${Buffer.from(data).toString("hex")}`);
  });
}

/** Writes Int32s from 999 down to 0, with those as their times, under an IDL schema. */
async function write(path, compression) {
  await zstd.isLoaded;
  const compress = { zstd: zstd.compress, lz4: lz4.compress }[compression];
  const writable = new TempBuffer();
  const writer = new McapWriter({
    writable,
    useChunks: compression !== "unchunked",
    chunkSize: 2000,
    compressChunk: compress && ((data) => ({ compression, compressedData: compress(data) })),
  });
  await writer.start({ profile: "ros2", library: "peer" });
  const idl = "module std_msgs { module msg { struct Int32 { long data; }; }; };";
  const schemaId = await writer.registerSchema({
    name: "std_msgs/msg/Int32",
    encoding: "ros2idl",
    data: Buffer.from(`${"=".repeat(80)}\nIDL: std_msgs/msg/Int32\n${idl}`),
  });
  const channel = { schemaId, topic: "/n", messageEncoding: "cdr", metadata: new Map() };
  const channelId = await writer.registerChannel(channel);
  for (let i = 999; i >= 0; --i) {
    const data = Uint8Array.of(0, 1, 0, 0, i & 255, i >> 8, 0, 0);
    await writer.addMessage({ channelId, sequence: 0, logTime: BigInt(i), publishTime: 0n, data });
  }
  await writer.end();
  writeFileSync(path, writable.get());
}

/** Prints the nanoseconds that each message takes with the faster reader, once that is warm. */
async function measure(path) {
  let best = Infinity;
  for (const reader of [indexed, streamed, indexed, streamed]) {
    let count = 0;
    const start = process.hrtime.bigint();
    await reader(path, () => ++count);
    best = Math.min(best, Number(process.hrtime.bigint() - start) / count);
  }
  console.log(String(best));
}

await { list, write, measure }[process.argv[2]](...process.argv.slice(3));
