#include "Memory.h"
#include "Fault.h"
#include <algorithm>
#include <fstream>

template <typename T> static bool readRaw(std::istream &In, T &Value) {
  return bool(In.read(reinterpret_cast<char *>(&Value), sizeof(T)));
}

template <typename T> static void writeRaw(std::ostream &Out, T Value) {
  Out.write(reinterpret_cast<const char *>(&Value), sizeof(T));
}

Image readImage(const std::string &Path) {
  std::ifstream In(Path, std::ios::binary);
  if (!In)
    throw Fault("cannot read " + Path);
  Image Dwords;
  while (In.peek() != EOF) {
    U64 Address = 0, Size = 0;
    readRaw(In, Address) && readRaw(In, Size);
    U32 Value;
    for (U64 Offset = 0; Offset < Size && readRaw(In, Value); Offset += 4)
      Dwords.emplace_back(Address + Offset, Value);
    if (!In || (Address | Size) % 4)
      throw Fault(Path + " is not a memory image");
  }
  return Dwords;
}

void writeImage(const std::string &Path, Image Dwords) {
  std::ranges::sort(Dwords);
  std::ofstream Out(Path, std::ios::binary);
  for (size_t First = 0, End = 0; First != Dwords.size(); First = End) {
    U64 Address = Dwords[First].first;
    while (End != Dwords.size() &&
           Dwords[End].first == Address + 4 * (End - First))
      ++End;
    writeRaw(Out, Address);
    writeRaw(Out, U64(4 * (End - First)));
    for (size_t I = First; I != End; ++I)
      writeRaw(Out, Dwords[I].second);
  }
  if (!Out.flush())
    throw Fault("cannot write " + Path);
}

Memory::Line &Memory::getLine(U64 Address) {
  U64 Key = Address / 4 / LineDwords;
  if (Key != LastKey)
    LastLine = &Lines[LastKey = Key];
  return *LastLine;
}

U32 &Memory::getDword(U64 Address, U64 Reader) {
  Line &L = getLine(Address);
  unsigned Index = Address / 4 % LineDwords;
  if (!(L.Known >> Index & 1)) {
    L.Known |= 1 << Index;
    L.Data[Index] = Invent(Address & ~U64(3), Reader);
  }
  return L.Data[Index];
}

void Memory::load(const Image &Dwords) {
  for (auto [Address, Value] : Dwords) {
    Line &L = getLine(Address);
    L.Known |= 1 << Address / 4 % LineDwords;
    L.Data[Address / 4 % LineDwords] = Value;
  }
}

U32 Memory::read(U64 Address, unsigned Bytes, U64 Reader) {
  U64 Pair = getDword(Address, Reader);
  if (Address % 4 + Bytes > 4)
    Pair |= U64(getDword(Address + 4, Reader)) << 32;
  return extractBits(Pair, 8 * (Address % 4), 8 * Bytes);
}

void Memory::write(U64 Address, unsigned Bytes, U32 Value) {
  while (Bytes) {
    unsigned Here = std::min<unsigned>(Bytes, 4 - Address % 4);
    U16 Bit = 1 << Address / 4 % LineDwords;
    Line &L = getLine(Address);
    L.Written |= Bit;
    L.Writers[Address / 4 % LineDwords] = Writer;
    if (Here == 4)
      L.Known |= Bit;
    U32 &Dword = getDword(Address, 0);
    Dword = insertBits(Dword, Value, 8 * (Address % 4), 8 * Here);
    Address += Here;
    Bytes -= Here;
    Value = U64(Value) >> 8 * Here;
  }
}

Image Memory::getWritten(bool Writers) const {
  Image Dwords;
  for (const auto &[Key, L] : Lines)
    for (unsigned I = 0; I != LineDwords; ++I)
      if (L.Written >> I & 1)
        Dwords.emplace_back(4 * (Key * LineDwords + I),
                            Writers ? L.Writers[I] : L.Data[I]);
  return Dwords;
}
