/// \file
/// Runs vector ALU instructions, by their entries in the table, and applies
/// their modifiers.

#include "Fault.h"
#include "Instruction.h"
#include <algorithm>
#include <numeric>

namespace {

/// One application of a table entry. A packed instruction has two.
struct Step {
  const Semantics *Op = nullptr;
  std::vector<Operand> Sources;
  /// The type of each source in its register. A mixed FMA converts from there.
  std::vector<Type> Stored;
  Operand Dst;
  /// Gets the flags: a carry, or the result of a comparison.
  Operand FlagDst;
  Shuffle DPP;
  double Scale = 1;
  bool Clamp = false;
  bool RoundToHalf = false;
  bool WritesExec = false;
  /// What becomes of the bits that Dst does not select.
  enum { Preserve, Zero, SignExtend } Unused = Preserve;
  /// The operands that v_movrel offsets, in the bits of Wave::IndexMode.
  unsigned Relative = 0;

  struct Outcome {
    Lanes Values;
    U64 Flags;
    U64 Threads;
  };
  Operand applyIndex(const Wave &W, Operand Base, unsigned Bit) const;
  void compute(Wave &W, Outcome &Out) const;
  void commit(Wave &W, Outcome &Out) const;
};

} // end anonymous namespace

Operand Step::applyIndex(const Wave &W, Operand Base, unsigned Bit) const {
  if (Base.isVector() && (W.IndexMode | Relative) >> Bit & 1) {
    U32 Index = Relative ? W.SGPRs[Reg::M0] : U8(W.SGPRs[Reg::M0]);
    if (Index >= U32(Reg::FirstAGPR - Base.First))
      throw Fault("an index is outside the vector registers");
    Base.First += Index;
  }
  return Base;
}

void Step::compute(Wave &W, Outcome &Out) const {
  Lanes Values[MaxSources];
  for (unsigned N = 0; N != Sources.size(); ++N) {
    W.read(applyIndex(W, Sources[N], N), Stored[N], Values[N]);
    if (Stored[N] != Op->Sources[N])
      for (unsigned L = 0; L != W.Size; ++L)
        Values[N][L] = bitsOf(HalfFormat.decode(Values[N][L]));
  }
  if (Op->Sources.back() == Type::ThreadId)
    std::iota(Values[Sources.size()].begin(), Values[Sources.size()].end(), 0);

  Out.Threads = DPP ? DPP(Values[0], W.getExec(), W.Size) : W.getExec();
  Out.Flags = Op->Apply(Values, Out.Values, W.Size) & Out.Threads;
  // Passes may swap the operands of a comparison.
  if (Op->Result == Type::Bit)
    forEachThread(Out.Threads, [&](unsigned L) {
      U64 Hash = mix(Values[0][L], L) + mix(Values[1][L], L);
      if (W.Comparisons)
        W.Comparisons->push_back(Hash);
      else
        W.Event += Hash;
    });
  if (Clamp || Scale != 1 || RoundToHalf)
    forEachThread(Out.Threads, [&](unsigned L) {
      double Value = Scale * decodeFloat(Out.Values[L], Op->Result);
      if (Clamp)
        Value = Value > 0 ? std::min(Value, 1.0) : 0;
      Out.Values[L] = encodeFloat(Value, RoundToHalf ? Type::Half : Op->Result);
    });
}

void Step::commit(Wave &W, Outcome &Out) const {
  Operand To = applyIndex(W, Dst, 3);
  if (To.Width && Unused != Preserve) {
    for (U64 &Value : Out.Values)
      Value = extractBits(Value, 0, To.Width, Unused == SignExtend) << To.Shift;
    To.Shift = To.Width = 0;
  }
  W.write(To, Out.Values, Out.Threads);
  W.writeScalar(FlagDst, Out.Flags);
  if (WritesExec)
    W.setExec(Out.Flags);
}

/// Reads a selection such as BYTE_2 or WORD_1.
static void selectSDWA(Operand &Op, const std::string &Selection) {
  if (Selection == "DWORD")
    return;
  Op.Width = Selection.starts_with("BYTE") ? 8 : 16;
  Op.Shift = Op.Width * (Selection.back() - '0');
}

static void selectParts(const Decoding &D, Step &One, size_t NumPrinted) {
  auto [GPU, Table, S, I] = D;
  U32 High = S.getList("op_sel");
  for (size_t N = 0; N != NumPrinted; ++N) {
    if (std::optional<std::string> Selection =
            S.getText("src" + std::to_string(N) + "_sel"))
      selectSDWA(One.Sources[N], *Selection);
    else if (High >> N & 1)
      One.Sources[N].selectHalf(true);
  }
  if (S.has("byte_sel"))
    selectSDWA(One.Sources[0], "BYTE_" + *S.getText("byte_sel"));

  if (std::optional<std::string> Selection = S.getText("dst_sel")) {
    selectSDWA(One.Dst, *Selection);
    std::string Unused = S.getText("dst_unused").value_or("UNUSED_PRESERVE");
    One.Unused = Unused == "UNUSED_PAD"    ? Step::Zero
                 : Unused == "UNUSED_SEXT" ? Step::SignExtend
                                           : Step::Preserve;
  } else if (getBitWidth(One.Op->Result) == 16 && !One.Dst.Width) {
    One.Dst.selectHalf(High >> NumPrinted & 1);
    // On gfx9, only the instructions that have op_sel keep the other half.
    if (!GPU.isRDNA() && One.Sources.size() < 3 && !S.contains("_pk_") &&
        !S.isAnyOf("v_add_i16 v_sub_i16"))
      One.Unused = Step::Zero;
  }
}

/// Each half of the result has its own selection and negation of the sources.
static std::vector<Step> splitPacked(Syntax &S, const Step &Both) {
  bool IsWide = getBitWidth(Both.Op->Result) == 32;
  auto Select = [&](Operand &Op, bool High) {
    if (!IsWide)
      Op.selectHalf(High);
    else
      Op = High && !Op.isRegister() ? Operand() : Op.getDword(High);
  };
  std::vector<Step> Steps(2, Both);
  for (bool High : {false, true}) {
    U32 Selection = High ? S.getList("op_sel_hi", 7) : S.getList("op_sel");
    U32 Negation = S.getList(High ? "neg_hi" : "neg_lo");
    Step &One = Steps[High];
    Select(One.Dst, High);
    for (size_t N = 0; N != One.Sources.size(); ++N) {
      Select(One.Sources[N], Selection >> N & 1);
      One.Sources[N].Negate = Negation >> N & 1;
    }
  }
  return Steps;
}

/// The one packed instruction whose halves read different operands.
static std::vector<Step> splitPackedMove(Syntax &S, const Step &Both) {
  U32 Selection = S.getList("op_sel");
  S.ignore("op_sel_hi");
  std::vector<Step> Steps(2, Both);
  for (unsigned N : {0, 1}) {
    Steps[N].Dst = Both.Dst.getDword(N);
    Steps[N].Sources = {Both.Sources.at(N).getDword(Selection >> N & 1)};
  }
  return Steps;
}

static void selectMixed(Syntax &S, Step &One, const std::string &Name) {
  U32 IsHalf = S.getList("op_sel_hi"), High = S.getList("op_sel");
  for (size_t N = 0; N != One.Sources.size(); ++N) {
    if (IsHalf >> N & 1) {
      One.Stored[N] = Type::Half;
      One.Sources[N].selectHalf(High >> N & 1);
    }
  }
  One.RoundToHalf = Name.ends_with("_f16");
  if (One.RoundToHalf)
    One.Dst.selectHalf(Name.ends_with("hi_f16"));
}

static void describeCost(const Decoding &D, const Step &One) {
  auto [GPU, Table, S, I] = D;
  I.Uses = Unit::Vector;
  for (const char *Name : {"rcp", "rsq", "sqrt", "v_exp", "log", "sin", "cos"})
    if (S.contains(Name))
      I.Rate = Instruction::Transcendental;
  if (S.contains("_f64") && I.Rate == Instruction::Full)
    I.Rate = Instruction::Double;
  if (S.isAnyOf("v_mul_lo_u32 v_mul_hi_u32 v_mul_hi_i32") ||
      S.contains("64_u32") || S.contains("64_i32"))
    I.Rate = Instruction::Quarter;

  for (size_t N = 0; N != One.Sources.size(); ++N) {
    Type T = One.Op->Sources[std::min(N, One.Op->Sources.size() - 1)];
    I.Reads.push_back({One.Sources[N], T == Type::Double ? Guess::Double
                                       : isFloat(T)      ? Guess::Float
                                                         : Guess::Integer});
  }
  I.Writes = {One.Dst, One.FlagDst};
  I.IsMove =
      S.contains("_mov_") || S.contains("cndmask") || S.contains("accvgpr");
}

/// Finds the entry and its operands. Returns how many sources were printed.
static size_t bindOperands(const Decoding &D, Step &One) {
  auto [GPU, Table, S, I] = D;
  One.WritesExec = S.replace("v_cmpx", "v_cmp");
  One.Relative = S.replace("movrels", "mov")   ? 1
                 : S.replace("movreld", "mov") ? 8
                                               : 0;
  bool Accumulates =
      S.replace("_fmac_", "_fma_") || S.replace("_mac_", "_mad_") ||
      S.replace("dot2c_", "dot2_") || S.replace("dot2acc_", "dot2_") ||
      S.replace("dot4c_", "dot4_");
  S.replace("fmaak", "fma") || S.replace("fmamk", "fma") ||
      S.replace("madak", "mad") || S.replace("madmk", "mad");

  One.Op = Table.find(S.Name);
  if (One.Op && S.has("clamp")) {
    One.Clamp = isFloat(One.Op->Result);
    if (!One.Clamp)
      One.Op = Table.find(S.Name + "_clamp");
  }
  if (!One.Op)
    throw Fault("unknown opcode");
  One.Stored = One.Op->Sources;
  One.Scale = double(S.getNumber("mul", 1)) / S.getNumber("div", 1);
  One.DPP = decodeDPP(S);

  size_t First = 0;
  if (One.Op->Result != Type::Bit)
    One.Dst = S[First++];
  if (One.Op->HasFlag && !(One.WritesExec && GPU.isRDNA()))
    One.FlagDst = S[First++];
  One.Sources.assign(S.Operands.begin() + First, S.Operands.end());
  size_t NumPrinted = One.Sources.size();
  if (Accumulates)
    One.Sources.push_back(One.Dst);
  if (S.contains("bitop3"))
    One.Sources.push_back(Operand::getConstant(S.getNumber("bitop3")));
  if (S.contains("_iu8"))
    One.Sources.push_back(Operand::getConstant(S.getList("neg_lo")));
  if (S.contains("dot2") && (S[1].Real || S[2].Real))
    throw Fault("unexpected operands");
  return NumPrinted;
}

bool decodeVector(const Decoding &D) {
  auto [GPU, Table, S, I] = D;
  if (!S.Name.starts_with("v_"))
    return false;
  std::string Name = S.Name;
  if (S.replace("v_dual_", "v_") && S.contains("cndmask"))
    S.Operands.push_back(Operand::getRegister(Reg::VCC));
  bool IsPacked = S.Name.starts_with("v_pk_") && S.replace("pk_");
  bool IsMixed = S.contains("_mix");
  if (IsMixed)
    S.Name = S.contains("fma") ? "v_fma_f32" : "v_mad_f32";

  std::vector<Step> Steps(1);
  size_t NumPrinted = bindOperands(D, Steps[0]);
  describeCost(D, Steps[0]);
  if (Name == "v_pk_mov_b32")
    Steps = splitPackedMove(S, Steps[0]);
  else if (IsPacked)
    Steps = splitPacked(S, Steps[0]);
  else if (IsMixed)
    selectMixed(S, Steps[0], Name);
  else
    selectParts(D, Steps[0], NumPrinted);

  const std::vector<Type> &Types = Steps[0].Op->Sources;
  if (Steps[0].Sources.size() + (Types.back() == Type::ThreadId) !=
      Types.size())
    throw Fault("unexpected operands");
  I.Run = [Steps](Wave &W) {
    Step::Outcome Outcomes[2];
    for (size_t N = 0; N != Steps.size(); ++N)
      Steps[N].compute(W, Outcomes[N]);
    for (size_t N = 0; N != Steps.size(); ++N)
      Steps[N].commit(W, Outcomes[N]);
  };
  return true;
}
