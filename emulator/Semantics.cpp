#include "Semantics.h"

unsigned getBitWidth(Type T) {
  switch (T) {
  case Type::I16:
  case Type::Half:
  case Type::BFloat:
    return 16;
  case Type::I64:
  case Type::Double:
    return 64;
  default:
    return 32;
  }
}

double decodeFloat(U64 Bits, Type T) {
  if (getBitWidth(T) == 16)
    return (T == Type::BFloat ? BFloatFormat : HalfFormat).decode(U16(Bits));
  return getBitWidth(T) == 32 ? detail::unpack<float>(Bits)
                              : detail::unpack<double>(Bits);
}

U64 encodeFloat(double Value, Type T) {
  if (T == Type::Half || T == Type::BFloat)
    return (T == Type::BFloat ? BFloatFormat : HalfFormat).encode(Value);
  // A 16-bit integer operand gets the low half of the float.
  return getBitWidth(T) == 64 ? bitsOf(Value) : bitsOf(float(Value));
}

SemanticsTable::SemanticsTable(const Target &GPU) {
  addScalarOperations(*this);
  addIntegerOperations(*this);
  addFloatOperations(*this, GPU);
  addComparisons(*this);
}

void SemanticsTable::insert(std::string_view Names, const Semantics &Entry) {
  for (const std::string &Name : splitWords(Names))
    Entries.emplace(Name, Entry);
}

const Semantics *SemanticsTable::find(const std::string &Name) const {
  auto Entry = Entries.find(Name);
  return Entry == Entries.end() ? nullptr : &Entry->second;
}
