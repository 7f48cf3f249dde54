/// \file
/// Loads, stores and atomics of each thread: global, flat, scratch, buffer and
/// LDS. What one does is read from the words of its mnemonic.

#include "Buffer.h"
#include "Fault.h"
#include "Instruction.h"
#include <algorithm>

namespace {

using Update = std::function<U64(U64 Old, U64 Data, U64 Compared)>;

struct Transfer {
  U64 PC = 0;
  Space Where = Space::Global;
  Operand VectorAddress, ScalarAddress, Descriptor;
  /// LDS can take two addresses at once, each with its own data.
  std::vector<I64> Offsets;
  std::vector<Operand> Data;
  Operand Dst, Compared;
  unsigned Bytes = 4;
  bool IsSigned = false;
  /// A load that goes to LDS at M0, in place of a register.
  bool ToShared = false;
  /// The width of an element in a load that transposes them among 16 threads.
  unsigned TransposedBits = 0;
  Update Atomic;

  unsigned getDwords() const { return (Bytes + 3) / 4; }
  void runThread(Wave &W, unsigned L, U64 Address, U32 *Loaded) const;
  void operator()(Wave &W) const;
};

} // end anonymous namespace

static U64 readData(Wave &W, const Operand &Op, unsigned Dwords, unsigned L) {
  U64 Low = W.getVGPR(Op)[L];
  return Dwords == 1 ? Low : Low | U64(W.getVGPR(Op, 1)[L]) << 32;
}

void Transfer::runThread(Wave &W, unsigned L, U64 Address, U32 *Loaded) const {
  Space In = Where;
  U64 Base = W.readScalar(ScalarAddress,
                          ScalarAddress.Dwords > 1 ? Type::I64 : Type::I32);
  std::optional<Buffer> Bounds;
  if (Descriptor.isRegister()) {
    Bounds.emplace(W, Descriptor);
    Base += Bounds->Base;
    if (Bounds->IsStack) {
      // The scalar part counts the bytes of a whole wave.
      In = Space::Stack;
      Base /= W.Size;
      Bounds.reset();
    }
  }

  unsigned Dwords = getDwords(), Size = std::min(Bytes, 4U);
  for (unsigned N = 0; N != Offsets.size() * Dwords; ++N) {
    U64 Offset = Address + Offsets[N / Dwords] + 4 * (N % Dwords);
    if (Bounds && !Bounds->contains(Offset = U32(Offset), Size))
      continue;
    if (Data.empty() || Atomic)
      Loaded[N] = W.load(In, Base + Offset, L, Size, Memory::getReader(PC, N));
    else
      W.store(In, Base + Offset, L, Size,
              W.getVGPR(Data[N / Dwords], N % Dwords)[L] >> Data[0].Shift);
  }

  if (Atomic && (!Bounds || Bounds->contains(Address + Offsets[0], Bytes))) {
    U64 New = Atomic(
        Loaded[0] | U64(Loaded[1]) << 32, readData(W, Data[0], Dwords, L),
        Compared.isRegister() ? readData(W, Compared, Dwords, L) : 0);
    for (unsigned N = 0; N != Dwords; ++N)
      W.store(In, Base + Address + Offsets[0] + 4 * N, L, 4, New >> 32 * N);
  }
}

/// Each 16 threads have loaded a matrix by rows, and each gets a column of it.
static void transpose(U32 (&Loaded)[MaxWaveSize][4], unsigned Bits) {
  unsigned Count = 64 / Bits;
  Lanes Rows;
  for (unsigned L = 0; L != MaxWaveSize; ++L)
    Rows[L] = Loaded[L][0] | U64(Loaded[L][1]) << 32;
  for (unsigned L = 0; L != MaxWaveSize; ++L) {
    U64 Column = 0;
    for (unsigned Row = 0; Row != Count; ++Row) {
      unsigned Index = 16 * Row + L % 16;
      Column |= extractBits(Rows[L / 16 * 16 + Index / Count],
                            Index % Count * Bits, Bits)
                << Row * Bits;
    }
    Loaded[L][0] = Column;
    Loaded[L][1] = Column >> 32;
  }
}

void Transfer::operator()(Wave &W) const {
  Lanes Addresses;
  W.read(VectorAddress, Type::I64, Addresses);
  U32 Loaded[MaxWaveSize][4] = {};
  U64 Exec = W.getExec();
  forEachThread(Exec,
                [&](unsigned L) { runThread(W, L, Addresses[L], Loaded[L]); });
  if (TransposedBits)
    transpose(Loaded, TransposedBits);

  forEachThread(Exec, [&](unsigned L) {
    if (Bytes < 4)
      Loaded[L][0] = extractBits(Loaded[L][0], 0, 8 * Bytes, IsSigned);
    for (unsigned N = 0; N != Dst.Dwords; ++N) {
      U32 &Dword = W.getVGPR(Dst, N)[L];
      Dword = insertBits(Dword, Loaded[L][N], Dst.Shift,
                         Dst.Width ? Dst.Width : 32);
    }
    for (unsigned N = 0; ToShared && N != getDwords(); ++N)
      W.store(Space::Shared,
              W.SGPRs[Reg::M0] + Offsets[0] +
                  4 * (L * std::bit_ceil(getDwords()) + N),
              L, 4, Loaded[L][N]);
  });
}

namespace {

/// The words of a mnemonic. Each must be taken.
class Words {
  std::vector<std::string> Left;

public:
  explicit Words(std::string Name) {
    std::ranges::replace(Name, '_', ' ');
    Left = splitWords(Name);
  }

  /// Takes one of \p Choices, which are separated by spaces.
  bool take(std::string_view Choices) {
    return std::ranges::any_of(splitWords(Choices), [&](const auto &Choice) {
      return std::erase(Left, Choice) != 0;
    });
  }
  bool empty() const { return Left.empty(); }
};

} // end anonymous namespace

static void decodeSize(Words &Name, Transfer &T) {
  const std::tuple<const char *, unsigned, bool> Sizes[] = {
      {"b128 dwordx4", 16, false},          {"b96 dwordx3", 12, false},
      {"b64 u64 f64 dwordx2 x2", 8, false}, {"i64", 8, true},
      {"b32 u32 f32 dword", 4, false},      {"i32", 4, true},
      {"b16 u16 short ushort", 2, false},   {"i16 sshort", 2, true},
      {"b8 u8 byte ubyte", 1, false},       {"i8 sbyte", 1, true}};
  for (auto [Choices, Bytes, IsSigned] : Sizes) {
    if (Name.take(Choices)) {
      T.Bytes = Bytes;
      T.IsSigned = IsSigned;
      return;
    }
  }
}

static Update decodeAtomic(Words &Name, const Transfer &T, bool IsFloat) {
  unsigned Bits = 8 * T.Bytes;
  if (Name.take("pk")) {
    Type As = Name.take("bf16") ? Type::BFloat : Type::Half;
    if (!Name.take("add") || (As == Type::Half && !Name.take("f16")))
      throw Fault("unknown opcode");
    return [As](U64 A, U64 B, U64) {
      auto Add = [&](unsigned Shift) {
        return encodeFloat(decodeFloat(A >> Shift, As) +
                               decodeFloat(B >> Shift, As),
                           As)
               << Shift;
      };
      return Add(0) | Add(16);
    };
  }
  if (IsFloat && Name.take("add"))
    return [As = Bits == 32 ? Type::Float : Type::Double](U64 A, U64 B, U64) {
      return encodeFloat(decodeFloat(A, As) + decodeFloat(B, As), As);
    };
  if (IsFloat)
    throw Fault("unknown opcode");

  auto Extreme = [Bits](bool IsSigned, bool IsMax) -> Update {
    return [=, Sign = U64(IsSigned) << (Bits - 1)](U64 A, U64 B, U64) {
      return ((A ^ Sign) < (B ^ Sign)) == IsMax ? B : A;
    };
  };
  const std::pair<const char *, Update> Updates[] = {
      {"add", [](U64 A, U64 B, U64) { return A + B; }},
      {"sub", [](U64 A, U64 B, U64) { return A - B; }},
      {"and", [](U64 A, U64 B, U64) { return A & B; }},
      {"or", [](U64 A, U64 B, U64) { return A | B; }},
      {"xor", [](U64 A, U64 B, U64) { return A ^ B; }},
      {"inc", [](U64 A, U64 B, U64) { return A >= B ? 0 : A + 1; }},
      {"dec", [](U64 A, U64 B, U64) { return !A || A > B ? B : A - 1; }},
      {"swap wrxchg storexchg", [](U64, U64 B, U64) { return B; }},
      {"cmpswap cmpst cmpstore",
       [](U64 A, U64 B, U64 C) { return A == C ? B : A; }},
      {"min umin", Extreme(T.IsSigned, false)},
      {"max umax", Extreme(T.IsSigned, true)},
      {"smin", Extreme(true, false)},
      {"smax", Extreme(true, true)}};
  for (const auto &[Choices, Fn] : Updates)
    if (Name.take(Choices))
      return Fn;
  throw Fault("unknown opcode");
}

static void bindOperands(Syntax &S, Transfer &T, bool HasData, bool Returns) {
  size_t Next = 0;
  if (S.Name.starts_with("buffer_")) {
    if (!T.ToShared)
      ++Next;
    if (HasData)
      T.Data = {S[0]};
    if (Returns)
      T.Dst = Operand::getRegister(S[0].First, T.getDwords());
    T.VectorAddress = S[Next];
    T.Descriptor = S[Next + 1];
    T.ScalarAddress = S[Next + 2];
    S.ignore("offen");
  } else {
    if (Returns)
      T.Dst = S[Next++];
    T.VectorAddress = S[Next++];
    while (HasData && T.Data.size() != T.Offsets.size())
      T.Data.push_back(S[Next++]);
    if (Next != S.Operands.size())
      (T.Where == Space::Shared ? T.Compared : T.ScalarAddress) = S[Next];
  }
  if (S.contains("cmpswap"))
    T.Compared = T.Data[0].getDword(T.getDwords());
  if (S.contains("cmpst_"))
    std::swap(T.Data[0], T.Compared);
}

static void describeCost(const Transfer &T, Instruction &I) {
  I.Uses = T.Where == Space::Shared ? Unit::Shared : Unit::VectorMemory;
  I.Work = T.getDwords() * T.Offsets.size();
  if (T.Where != Space::Shared)
    I.Starts = {T.Dst.isRegister() || T.ToShared ? Access::Load
                                                 : Access::Store};
  if (T.Where == Space::Shared || T.Where == Space::Flat)
    I.Starts.push_back(Access::Shared);
  for (const Operand &Op : {T.VectorAddress, T.ScalarAddress, T.Descriptor})
    I.Reads.push_back({Op, Op.Dwords > 1 ? Guess::Pointer : Guess::Integer});
  for (const Operand &Op : T.Data)
    I.Reads.push_back({Op, Guess::Float});
  I.Writes = {T.Dst};
}

bool decodeAccess(const Decoding &D) {
  auto [GPU, Table, S, I] = D;
  Transfer T;
  T.PC = I.Address;
  Words Name(S.Name);
  if (Name.take("flat"))
    T.Where = Space::Flat;
  else if (Name.take("scratch"))
    T.Where = Space::Stack;
  else if (Name.take("ds"))
    T.Where = Space::Shared;
  else if (!Name.take("global buffer"))
    return false;

  decodeSize(Name, T);
  if (Name.take("tr"))
    T.TransposedBits = Name.take("b16") ? 16 : Name.take("b8") ? 8 : 0;
  bool IsTwo =
      Name.take("2addr") || S.contains("read2") || S.contains("write2");
  bool IsSpread = Name.take("stride64") || S.contains("st64");
  bool IsLoad = Name.take("load read read2 read2st64");
  bool IsStore = Name.take("store write write2 write2st64");
  bool IsHalf = Name.take("d16"), IsHigh = Name.take("hi");
  T.ToShared = Name.take("lds") || S.has("lds");
  bool Returns = IsLoad && !T.ToShared;
  if (!IsLoad && !IsStore) {
    Name.take("atomic");
    Returns = Name.take("rtn") || S.has("glc") || S.has("sc0") ||
              S.getText("th").value_or("").ends_with("RETURN");
    T.Atomic = decodeAtomic(Name, T, S.contains("_f32") || S.contains("_f64"));
  }
  if (!Name.empty() || (S.contains("_tr_") && !T.TransposedBits))
    throw Fault("unknown opcode");

  I64 Scale = T.Bytes * (IsSpread ? 64 : 1);
  T.Offsets = {S.getNumber("offset")};
  if (IsTwo)
    T.Offsets = {Scale * S.getNumber("offset0"),
                 Scale * S.getNumber("offset1")};
  S.ignore("glc slc dlc scc sc0 sc1 nt th scope nv");
  bindOperands(S, T, !IsLoad, Returns);
  if (IsHalf)
    (IsLoad ? T.Dst : T.Data.at(0)).selectHalf(IsHigh);

  describeCost(T, I);
  I.Run = T;
  return true;
}
