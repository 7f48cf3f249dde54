/// \file
/// Runs scalar ALU instructions, by their entries in the table.

#include "Fault.h"
#include "Instruction.h"

static bool decodeIndexing(const Decoding &D) {
  auto [GPU, Table, S, I] = D;
  if (S.isAnyOf("s_set_gpr_idx_on")) {
    S.ignore("gpr_idx");
    I.Run = [Index = S[0], Mode = S.Encoding >> 8 & 15](Wave &W) {
      U32 &M0 = W.SGPRs[Reg::M0];
      M0 = insertBits(M0, W.readScalar(Index, Type::I32), 0, 8);
      M0 = insertBits(M0, W.IndexMode = Mode, 12, 4);
    };
  } else if (S.isAnyOf("s_set_gpr_idx_off")) {
    I.Run = [](Wave &W) { W.IndexMode = 0; };
  } else if (S.isAnyOf("s_movrels_b32 s_movrels_b64 s_movreld_b32 "
                       "s_movreld_b64")) {
    I.Run = [Ops = std::array{S[0], S[1]},
             IsSource = S.contains("rels")](Wave &W) {
      std::array<Operand, 2> Moved = Ops;
      if (W.SGPRs[Reg::M0] >= Reg::VCC - U32(Ops[IsSource].First))
        throw Fault("an index is outside the scalar registers");
      Moved[IsSource].First += W.SGPRs[Reg::M0];
      W.writeScalar(Moved[0], W.readScalar(Moved[1], Type::I64));
    };
  } else {
    return false;
  }
  return true;
}

bool decodeScalar(const Decoding &D) {
  auto [GPU, Table, S, I] = D;
  // These run on the vector unit, but have scalar operands.
  bool IsTranscendental = S.Name.starts_with("v_s_") && S.replace("v_");
  if (!S.Name.starts_with("s_"))
    return false;
  I.Uses = IsTranscendental ? Unit::Vector : Unit::Scalar;
  I.Rate = IsTranscendental ? Instruction::Transcendental : Instruction::Full;
  if (decodeIndexing(D))
    return true;
  if (S.isAnyOf("s_getpc_b64")) {
    I.Writes = {S[0]};
    I.Run = [Dst = S[0], Next = I.Address + 4](Wave &W) {
      W.writeScalar(Dst, Next);
    };
    return true;
  }

  bool SavesExec = S.replace("_saveexec");
  bool WritesExec = SavesExec || S.replace("_wrexec");
  if (S.replace("s_cmpk", "s_cmp") && S.Name.ends_with("_i32"))
    S.Operands.at(1).Integer = I16(S.Encoding);
  bool ReadsResult = S.replace("fmac", "fma") || S.contains("s_cmov") ||
                     S.contains("s_bitset") || S.contains("s_addk") ||
                     S.contains("s_mulk");
  S.replace("fmaak", "fma") || S.replace("fmamk", "fma");
  const Semantics *Op = Table.find(S.Name);
  if (!Op && (S.contains("_f32") || S.contains("_f16")))
    Op = Table.find("v" + S.Name.substr(1));
  if (!Op)
    throw Fault("unknown opcode");

  bool HasResult = Op->Result != Type::Bit;
  Operand Dst = HasResult ? S[0] : Operand();
  std::vector<Operand> Sources(S.Operands.begin() + HasResult,
                               S.Operands.end());
  if (ReadsResult)
    Sources.push_back(Dst);
  if (WritesExec)
    Sources.push_back(Operand::getRegister(Reg::Exec, Dst.Dwords));
  if (Sources.size() + (Op->Sources.back() == Type::Bit) != Op->Sources.size())
    throw Fault("unexpected operands");
  for (size_t N = 0; N != Sources.size(); ++N)
    I.Reads.push_back({Sources[N], Op->Sources[N] == Type::Float
                                       ? Guess::Float
                                       : Guess::Integer});
  I.Writes = {Dst};
  I.IsMove = S.contains("_mov_") || S.contains("cselect");

  I.Run = [=](Wave &W) {
    Lanes Values[MaxSources], Result;
    for (size_t N = 0; N != Op->Sources.size(); ++N)
      Values[N][0] =
          N < Sources.size() ? W.readScalar(Sources[N], Op->Sources[N]) : W.SCC;
    bool Flag = Op->Apply(Values, Result, 1);
    if (Op->HasFlag)
      W.SCC = Flag;
    W.writeScalar(Dst, SavesExec ? Values[1][0] : Result[0]);
    if (WritesExec)
      W.writeScalar(Sources[1], Result[0]);
  };
  return true;
}
