/// \file
/// MFMA and WMMA: D = A * B + C, for one or more blocks of M by K and K by N
/// elements. The products are summed exactly, and the sum is rounded once.

#include "Fault.h"
#include "Instruction.h"
#include <algorithm>
#include <cstdio>

namespace {

struct Element {
  unsigned Bits;
  /// Empty for integers, and for the host's own formats.
  std::optional<SmallFloat> Format;
  bool IsInteger = false;
  bool IsSigned = true;
  /// So many low bits of the mantissa do not count.
  unsigned Dropped = 0;

  double decode(U64 Value) const {
    Value &= ~lowBits(Dropped);
    if (IsInteger)
      return I64(extractBits(Value, 0, Bits, IsSigned));
    return Format ? Format->decode(Value)
                  : decodeFloat(Value, Bits == 32 ? Type::Float : Type::Double);
  }
  U64 encode(double Value) const {
    if (IsInteger)
      return I64(Value);
    return Format ? Format->encode(Value)
                  : encodeFloat(Value, Bits == 32 ? Type::Float : Type::Double);
  }
};

/// Where an element is: a thread, and a position in that thread's registers.
struct Place {
  unsigned Thread;
  unsigned Item;
};

struct Product {
  Target::ChipTy Chip;
  unsigned M = 0, N = 0, K = 0, Blocks = 1;
  Element A, B, Sum;
  /// On gfx11 a 16-bit sum takes one half of a dword.
  bool SumInHighHalf = false;
  bool Saturates = false;
  /// D, A, B and C.
  std::vector<Operand> Ops;

  Place placeFactor(unsigned Block, unsigned Row, unsigned Depth) const;
  Place placeSum(unsigned Block, unsigned Row, unsigned Column) const;
  void operator()(Wave &W) const;
};

} // end anonymous namespace

/// B is laid out as the transpose of A, and M equals N.
Place Product::placeFactor(unsigned Block, unsigned Row, unsigned Depth) const {
  // On gfx11 the upper threads repeat the lower ones.
  unsigned Threads = Chip == Target::GFX1100   ? 16
                     : Chip == Target::GFX1201 ? 32
                                               : 64;
  unsigned PerThread = K * M * Blocks / Threads;
  return {Row + M * (Block + Blocks * (Depth / PerThread)), Depth % PerThread};
}

Place Product::placeSum(unsigned Block, unsigned Row, unsigned Column) const {
  if (Chip == Target::GFX1100)
    return {Column + 16 * (Row % 2),
            Sum.Bits == 16 ? Row / 2 * 2 + SumInHighHalf : Row / 2};
  if (Chip == Target::GFX1201)
    return {Column + 16 * (Row / 8), Row % 8};

  // Rows come in groups, which are dealt to the threads in turn.
  unsigned Height = Sum.Bits == 64 ? 1 : 4;
  unsigned Group = Row / Height + Block * (M / Height), Across = 64 / N;
  return {Column + N * (Group % Across),
          Row % Height + Height * (Group / Across)};
}

static U64 readElement(Wave &W, const Operand &Op, unsigned Bits, Place At) {
  unsigned Dword = At.Item * Bits / 32;
  U64 Value = W.getVGPR(Op, Dword)[At.Thread];
  if (Bits == 64)
    Value |= U64(W.getVGPR(Op, Dword + 1)[At.Thread]) << 32;
  return extractBits(Value, At.Item * Bits % 32, Bits);
}

static double readValue(Wave &W, const Operand &Op, const Element &E,
                        Place At) {
  if (Op.isVector())
    return E.decode(readElement(W, Op, E.Bits, At));
  if (Op.isRegister() || (Op.Real ? E.IsInteger : Op.Integer && !E.IsInteger) ||
      (E.Bits < 32 && (Op.Real || Op.Integer)))
    throw Fault("a matrix is a scalar of an unexpected kind");
  return Op.Real.value_or(Op.Integer);
}

void Product::operator()(Wave &W) const {
  std::vector<std::pair<Place, U64>> Results;
  std::vector<double> Rows(M * K), Columns(N * K);
  for (unsigned Block = 0; Block != Blocks; ++Block) {
    for (unsigned I = 0; I != M * K; ++I) {
      Place At = placeFactor(Block, I / K, I % K);
      Rows[I] = readValue(W, Ops[1], A, At);
      Columns[I] = readValue(W, Ops[2], B, At);
    }
    for (unsigned I = 0; I != M * N; ++I) {
      Place At = placeSum(Block, I / N, I % N);
      double Total = readValue(W, Ops[3], Sum, At);
      for (unsigned Depth = 0; Depth != K; ++Depth)
        Total += Rows[I / N * K + Depth] * Columns[I % N * K + Depth];
      if (Saturates)
        Total = std::clamp<double>(Total, INT32_MIN, INT32_MAX);
      Results.emplace_back(At, Sum.encode(Total));
    }
  }

  // These instructions run in all threads, whatever EXEC says.
  for (auto [At, Value] : Results) {
    for (unsigned Bit = 0; Bit < Sum.Bits; Bit += 32) {
      unsigned First = At.Item * Sum.Bits + Bit;
      U32 &Dword = W.getVGPR(Ops[0], First / 32)[At.Thread];
      Dword =
          insertBits(Dword, Value >> Bit, First % 32, std::min(Sum.Bits, 32U));
    }
  }
}

static Element getElement(const Target &GPU, const std::string &Name) {
  const std::map<std::string, Element> Elements = {
      {"f64", {64, {}}},
      {"f32", {32, {}}},
      {"f16", {16, HalfFormat}},
      {"bf16", {16, BFloatFormat}},
      {"fp8", {8, GPU.getFP8()}},
      {"bf8", {8, GPU.getBF8()}},
      {"i32", {32, {}, true}},
      {"i8", {8, {}, true}},
      {"iu8", {8, {}, true}},
      {"iu4", {4, {}, true}},
      {"xf32", {32, {}, false, true, 13}}};
  if (!Elements.contains(Name))
    throw Fault("unknown element type " + Name);
  return Elements.at(Name);
}

bool decodeMatrix(const Decoding &D) {
  auto [GPU, Table, S, I] = D;
  if (!S.replace("v_mfma_") && !S.replace("v_wmma_"))
    return false;

  // What is left reads f32_32x32x8f16, or f32_16x16x1_4b_f32, or the like.
  Product P{};
  P.Chip = GPU.Chip;
  S.replace("_1k");
  char SumName[8];
  int Length = 0;
  if (std::sscanf(S.Name.c_str(), "%7[a-z0-9]_%ux%ux%u%n", SumName, &P.M, &P.N,
                  &P.K, &Length) != 4)
    throw Fault("unknown opcode");
  std::string Rest = S.Name.substr(Length);
  std::ranges::replace(Rest, '_', ' ');
  std::vector<std::string> Types = splitWords(Rest);
  if (std::isdigit(Types.at(0)[0]))
    Types.erase(Types.begin());
  if (Types.at(0) == "f8f6f4") {
    const char *Formats[] = {"fp8", "bf8", "fp6", "bf6", "fp4", "", "", ""};
    Types = {Formats[S.getNumber("cbsz") & 7],
             Formats[S.getNumber("blgp") & 7]};
  }
  P.Sum = getElement(GPU, SumName);
  P.A = getElement(GPU, Types.front());
  P.B = getElement(GPU, Types.back());
  if (Types[0].starts_with("iu")) {
    P.A.IsSigned = S.getList("neg_lo") & 1;
    P.B.IsSigned = S.getList("neg_lo") & 2;
    P.Saturates = S.has("clamp");
  }
  if (GPU.Chip == Target::GFX1100 && P.Sum.Bits == 16)
    P.SumInHighHalf = S.getList("op_sel") & 4;
  if (!GPU.isRDNA())
    P.Blocks = S[0].Dwords * 32 * 64 / (P.M * P.N * P.Sum.Bits);
  if (P.Sum.Bits == 64 && P.Blocks > 1)
    throw Fault("unknown layout");
  P.Ops = {S[0], S[1], S[2], S[3]};

  I.Run = P;
  I.Uses = Unit::Matrix;
  I.Work = P.M * P.N * P.K * P.Blocks;
  I.ElementBits = P.A.Bits - P.A.Dropped;
  I.HasBlocks = P.Blocks > 1;
  I.Writes = {S[0]};
  for (unsigned N : {1, 2, 3})
    I.Reads.push_back({S[N], P.A.IsInteger ? Guess::Bits : Guess::Float});
  return true;
}
