/// \file
/// There are no images. A load gives a hash of its operands, and a store goes
/// to an address that is such a hash, so a wrong operand still shows.

#include "Fault.h"
#include "Instruction.h"

bool decodeImage(const Decoding &D) {
  auto [GPU, Table, S, I] = D;
  if (!S.Name.starts_with("image_"))
    return false;
  if (S.contains("atomic"))
    throw Fault("unknown opcode");
  S.ignore("dmask dim unorm da glc slc dlc th scope a16 d16");
  bool IsStore = S.contains("store");
  I.Uses = Unit::VectorMemory;
  I.Work = S[0].Dwords;
  I.Starts = {IsStore ? Access::Store : Access::Load};
  for (size_t N = !IsStore; N != S.Operands.size(); ++N)
    I.Reads.push_back({S[N], Guess::Bits});
  if (!IsStore)
    I.Writes = {S[0]};

  I.Run = [Ops = S.Operands, IsStore](Wave &W) {
    forEachThread(W.getExec(), [&](unsigned L) {
      U64 Hash = 0;
      for (size_t N = 1; N != Ops.size(); ++N)
        for (unsigned Dword = 0; Dword != Ops[N].Dwords; ++Dword)
          Hash =
              mix(Hash, Ops[N].isVector() ? W.getVGPR(Ops[N], Dword)[L]
                                          : W.SGPRs.at(Ops[N].First + Dword));
      W.Event += Hash;
      for (unsigned Dword = 0; Dword != Ops[0].Dwords; ++Dword) {
        U32 &Data = W.getVGPR(Ops[0], Dword)[L];
        if (IsStore)
          W.store(Space::Global, (Hash << 4 | U64(1) << 63) + 4 * Dword, L, 4,
                  Data);
        else
          Data = bitsOf(float(mix(Hash, Dword) >> 40) * 0x1p-24F);
      }
    });
  };
  return true;
}
