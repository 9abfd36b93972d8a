#include <rapidcheck.h>

#include <bit>
#include <cstring>

#include <gmock/gmock.h>
#include <rehearse/kernel/error.hpp>
#include <rehearse/message/cdr.hpp>
#include <std_msgs/msg/bool.hpp>
#include <std_msgs/msg/header.hpp>

#include "test_msgs_types.hpp"

namespace rehearse {
namespace {

using Bytes = std::vector<uint8_t>;
using testing::HasSubstr;
using testing::ThrowsMessage;

void fill(const MessageType& type, std::byte* message);

template <class Text>
void fill_text(const Field& field, void* element) {
  auto& text = *static_cast<Text*>(element);
  text.resize(
      *rc::gen::inRange<size_t>(0, 1 + (field.string_bound != 0 ? field.string_bound : 30)));
  for (auto& letter : text)
    letter = static_cast<typename Text::value_type>(*rc::gen::arbitrary<uint16_t>());
}

void fill_element(const Field& field, std::byte* element) {
  switch (field.element) {
    case Element::Message: return fill(*field.message, element);
    case Element::String: return fill_text<std::string>(field, element);
    case Element::WideString: return fill_text<std::u16string>(field, element);
    default: break;
  }
  uint64_t bits = *rc::gen::resize(100, rc::gen::arbitrary<uint64_t>());
  if (field.element == Element::Bool) bits &= 1U;
  // NaN is unequal to itself, and the generated operator== is the judge here.
  if (field.element == Element::Float32) bits &= ~(uint64_t{1} << 23U);
  if (field.element == Element::Float64) bits &= ~(uint64_t{1} << 52U);
  std::memcpy(element, &bits, field.stride());
}

void fill(const MessageType& type, std::byte* message) {
  for (const Field& field : type.fields()) {
    void* data = message + field.offset;
    if (field.arity == Arity::Sequence) {
      field.resize(data, *rc::gen::inRange<size_t>(0, 1 + (field.length != 0 ? field.length : 2)));
    }
    for (size_t i = 0; i < field.size(data); ++i) {
      if (field.is_bit_vector()) {
        (*static_cast<std::vector<bool>*>(data))[i] = *rc::gen::arbitrary<bool>();
      } else {
        auto* elements = static_cast<std::byte*>(field.elements(data));
        fill_element(field, elements + (i * field.stride()));
      }
    }
  }
}

template <class T>
T arbitrary_message() {
  T message;
  fill(type_of<T>(), reinterpret_cast<std::byte*>(&message));
  return message;
}

void check_property(const std::function<void()>& property) {
  const rc::detail::TestParams parameters{
      .seed = 20'250'101, .maxSuccess = 25, .disableShrinking = true};
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
  std::ostringstream text;
  rc::detail::printResultMessage(result, text);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << text.str();
}

template <class T>
class EveryTestType : public testing::Test {};
TYPED_TEST_SUITE(EveryTestType, TestMsgsTypes, );

TYPED_TEST(EveryTestType, SurvivesARoundTrip) {
  check_property([] {
    const auto sent = arbitrary_message<TypeParam>();
    const AnyMessage received = deserialize(type_of<TypeParam>(), serialize(AnyMessage(sent)));
    const bool is_equal = received.as<TypeParam>() == sent;
    RC_ASSERT(is_equal);
  });
}

TYPED_TEST(EveryTestType, IsRefusedWhenCutShort) {
  check_property([] {
    const Bytes whole = serialize(AnyMessage(arbitrary_message<TypeParam>()));
    const Bytes cut(whole.begin(),
                    whole.begin() + *rc::gen::inRange<ptrdiff_t>(0, std::ssize(whole)));
    RC_ASSERT_THROWS_AS(deserialize(type_of<TypeParam>(), cut), MalformedPayload);
  });
}

TYPED_TEST(EveryTestType, IsRefusedOrStaysSmallWhenCorrupted) {
  check_property([] {
    Bytes bytes = serialize(AnyMessage(arbitrary_message<TypeParam>()));
    for (int i = 0; i < 3; ++i)
      bytes[*rc::gen::inRange<size_t>(0, bytes.size())] = *rc::gen::arbitrary<uint8_t>();
    size_t footprint = 0;
    try {
      const AnyMessage message = deserialize(type_of<TypeParam>(), bytes);
      footprint = message.type().footprint(message.data());
    } catch (const MalformedPayload&) {
      return;
    }
    RC_ASSERT(footprint <= sizeof(TypeParam) + (10 * bytes.size()));
  });
}

std_msgs::msg::Header header() {
  std_msgs::msg::Header message;
  message.stamp.set__sec(1).set__nanosec(0x0203);
  return message.set__frame_id("ab");
}

TEST(Cdr, WritesTheStandardLayout) {
  ASSERT_EQ(std::endian::native, std::endian::little);
  EXPECT_EQ(serialize(AnyMessage(header())),
            (Bytes{0, 1, 0, 0, 1, 0, 0, 0, 3, 2, 0, 0, 3, 0, 0, 0, 'a', 'b', 0}));
}

TEST(Cdr, ReadsBigEndianWithPaddingAtTheEnd) {
  const Bytes bytes{0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 2, 3, 0, 0, 0, 3, 'a', 'b', 0, 0};
  EXPECT_EQ(deserialize(type_of<std_msgs::msg::Header>(), bytes).as<std_msgs::msg::Header>(),
            header());
}

TEST(Cdr, PadsWithZeros) {
  const Bytes bytes = serialize(AnyMessage(test_msgs::msg::BasicTypes()));
  EXPECT_THAT(std::vector(bytes.begin() + 2, bytes.end()), testing::Each(0));
}

template <class T>
void expect_malformed(const Bytes& bytes, const std::string& reason) {
  EXPECT_THAT([&] { deserialize(type_of<T>(), bytes); },
              ThrowsMessage<MalformedPayload>(HasSubstr(reason)));
}

TEST(Cdr, SaysWhatIsMalformed) {
  using std_msgs::msg::Bool;
  using std_msgs::msg::Header;
  expect_malformed<Header>({0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 255, 255},
                           "field \"frame_id\" claims length 4294967295, but only 0 bytes remain");
  expect_malformed<Header>({0, 1, 0, 0, 0, 0, 0, 0, 0},
                           "field \"stamp.nanosec\" runs past the end");
  expect_malformed<Bool>({0, 1, 0, 0, 7}, "holds 7, which is not a bool");
  expect_malformed<Bool>({0, 7, 0, 0, 1}, "its encoding is 0x0007");
  expect_malformed<Bool>({0, 1, 0, 0, 1, 0, 0, 0, 0}, "4 bytes are left over");
  expect_malformed<test_msgs::msg::BoundedSequences>({0, 1, 0, 0, 4, 0, 0, 0, 0, 0, 0, 0},
                                                     "has length 4, over its bound of 3");
}

TEST(Cdr, RefusesToWriteAStringOverItsBound) {
  const auto strings = test_msgs::msg::Strings().set__bounded_string_value(std::string(23, 'x'));
  EXPECT_THAT([&] { serialize(AnyMessage(strings)); },
              ThrowsMessage<UsageError>(HasSubstr("\"bounded_string_value\" has length 23")));
}

}  // namespace
}  // namespace rehearse
