/// \file
/// Instructions and modifiers that move data between the threads of a wave.

#include "Fault.h"
#include "Instruction.h"

/// Returns the thread that a thread reads from, or -1.
using Pattern = std::function<int(int Thread)>;

static Pattern decodeDPPPattern(Syntax &S) {
  auto InRow = [](auto Fn) -> Pattern {
    return [Fn](int L) {
      int From = Fn(L & 15);
      return From < 0 || From > 15 ? -1 : (L & ~15) | From;
    };
  };
  int N = 0;
  auto Has = [&](const char *Name) {
    N = S.getNumber(Name);
    return S.has(Name);
  };
  if (S.has("quad_perm"))
    return [List = S.getList("quad_perm", 0, 2)](int L) -> int {
      return (L & ~3) | extractBits(List, 2 * (L & 3), 2);
    };
  if (S.has("dpp8"))
    return [List = S.getList("dpp8", 0, 3)](int L) -> int {
      return (L & ~7) | extractBits(List, 3 * (L & 7), 3);
    };
  if (Has("row_shl"))
    return InRow([N](int L) { return L + N; });
  if (Has("row_shr"))
    return InRow([N](int L) { return L - N; });
  if (Has("row_ror"))
    return InRow([N](int L) { return (L - N) & 15; });
  if (Has("row_share") || Has("row_newbcast"))
    return InRow([N](int) { return N; });
  if (Has("row_xmask"))
    return [N](int L) { return L ^ N; };
  if (Has("row_mirror"))
    return [](int L) { return L ^ 15; };
  if (Has("row_half_mirror"))
    return [](int L) { return L ^ 7; };
  if (Has("row_bcast"))
    return [N](int L) { return (L & ~N) - 1; };
  if (Has("wave_shl"))
    return [](int L) { return L == 63 ? -1 : L + 1; };
  if (Has("wave_shr"))
    return [](int L) { return L - 1; };
  if (Has("wave_rol"))
    return [](int L) { return (L + 1) & 63; };
  if (Has("wave_ror"))
    return [](int L) { return (L - 1) & 63; };
  return nullptr;
}

/// A thread whose source is missing or inactive gets 0 if \p ZeroIfMissing.
static U64 shuffle(Lanes &Values, const Pattern &From, U64 Threads,
                   U64 Readable, bool ZeroIfMissing) {
  Lanes Old = Values;
  U64 Missing = 0;
  forEachThread(Threads, [&](unsigned L) {
    int Source = From(L);
    bool Exists = Source >= 0 && (Readable >> Source & 1);
    Values[L] = Exists ? Old[Source] : 0;
    Missing |= U64(!Exists) << L;
  });
  return ZeroIfMissing ? Threads : Threads & ~Missing;
}

Shuffle decodeDPP(Syntax &S) {
  Pattern From = decodeDPPPattern(S);
  if (!From)
    return nullptr;
  U64 Rows = S.getNumber("row_mask", 15), Banks = S.getNumber("bank_mask", 15);
  U64 Enabled = 0;
  for (unsigned L = 0; L != MaxWaveSize; ++L)
    Enabled |= (Rows >> L / 16 & Banks >> L / 4 % 4 & 1) << L;
  bool Zero = S.getNumber("bound_ctrl") || S.has("dpp8");
  bool ReadsInactive = S.getNumber("fi");
  return [=](Lanes &Values, U64 Exec, unsigned Size) {
    return shuffle(Values, From, Exec & Enabled,
                   ReadsInactive ? lowBits(Size) : Exec, Zero);
  };
}

static bool decodeLaneAccess(const Decoding &D) {
  auto [GPU, Table, S, I] = D;
  if (S.isAnyOf("v_readfirstlane_b32")) {
    I.Run = [Dst = S[0], Src = S[1]](Wave &W) {
      U64 Exec = W.getExec();
      W.writeScalar(Dst, W.getVGPR(Src)[Exec ? std::countr_zero(Exec) : 0]);
    };
  } else if (S.isAnyOf("v_readlane_b32")) {
    I.Run = [Dst = S[0], Src = S[1], Lane = S[2]](Wave &W) {
      W.writeScalar(Dst,
                    W.getVGPR(Src)[W.readScalar(Lane, Type::I32) % W.Size]);
    };
  } else if (S.isAnyOf("v_writelane_b32")) {
    I.Run = [Dst = S[0], Src = S[1], Lane = S[2]](Wave &W) {
      W.getVGPR(Dst)[W.readScalar(Lane, Type::I32) % W.Size] =
          W.readScalar(Src, Type::I32);
    };
  } else {
    return false;
  }
  return true;
}

static bool decodePermutation(const Decoding &D) {
  auto [GPU, Table, S, I] = D;
  if (S.isAnyOf("v_swap_b32 v_swap_b16")) {
    I.Run = [A = S[0], B = S[1]](Wave &W) {
      Lanes FromA, FromB;
      W.read(A, Type::I32, FromA);
      W.read(B, Type::I32, FromB);
      W.write(A, FromB, W.getExec());
      W.write(B, FromA, W.getExec());
    };
  } else if (S.isAnyOf("v_permlane16_swap_b32 v_permlane32_swap_b32")) {
    // The odd rows of the first register change places with the even ones of
    // the second.
    I.Run = [A = S[0], B = S[1], Row = S.contains("16") ? 16 : 32,
             ReadsInactive = S.getNumber("fi"),
             Zero = S.getNumber("bound_ctrl")](Wave &W) {
      auto Partner = [Row](int L) { return L ^ Row; };
      U64 Odd = Row == 16 ? 0xffff0000ffff0000 : 0xffffffff00000000;
      U64 Exec = W.getExec(), Readable = ReadsInactive ? ~U64(0) : Exec;
      Lanes FromA, FromB;
      W.read(A, Type::I32, FromA);
      W.read(B, Type::I32, FromB);
      W.write(A, FromB, shuffle(FromB, Partner, Exec & Odd, Readable, Zero));
      W.write(B, FromA, shuffle(FromA, Partner, Exec & ~Odd, Readable, Zero));
    };
  } else if (S.isAnyOf("v_permlane16_b32 v_permlanex16_b32")) {
    I.Run = [Ops = S.Operands, Flip = S.contains("x16") ? 16 : 0,
             Flags = S.getList("op_sel")](Wave &W) {
      U64 List = W.readScalar(Ops.at(2), Type::I32) |
                 W.readScalar(Ops.at(3), Type::I32) << 32;
      auto From = [&](int L) -> int {
        return ((L & ~15) ^ Flip) | extractBits(List, 4 * (L & 15), 4);
      };
      Lanes Values;
      W.read(Ops[1], Type::I32, Values);
      U64 Exec = W.getExec(), Readable = Flags & 1 ? ~U64(0) : Exec;
      W.write(Ops[0], Values, shuffle(Values, From, Exec, Readable, Flags & 2));
    };
  } else {
    return false;
  }
  return true;
}

static Pattern decodeSwizzle(U16 Mode) {
  if (Mode >> 15 == 0)
    return [Mode](int L) {
      return (L & 32) | ((((L & Mode) | Mode >> 5) ^ Mode >> 10) & 31);
    };
  if (Mode >> 8 != 0x80)
    throw Fault("unknown swizzle");
  return [Mode](int L) { return (L & ~3) | (Mode >> 2 * (L & 3) & 3); };
}

/// These use the wires of LDS, but none of its memory.
static bool decodeSharedPermutation(const Decoding &D) {
  auto [GPU, Table, S, I] = D;
  U16 Offset = S.Encoding;
  if (S.isAnyOf("ds_swizzle_b32")) {
    I.Run = [Dst = S[0], Src = S[1], From = decodeSwizzle(Offset)](Wave &W) {
      Lanes Values;
      W.read(Src, Type::I32, Values);
      W.write(Dst, Values,
              shuffle(Values, From, W.getExec(), W.getExec(), true));
    };
  } else if (S.isAnyOf("ds_bpermute_b32 ds_permute_b32")) {
    I.Run = [Dst = S[0], Address = S[1], Src = S[2], Offset,
             Gathers = S.contains("bpermute")](Wave &W) {
      auto Other = [&](int L) -> int {
        return (W.getVGPR(Address)[L] + Offset) / 4 % W.Size;
      };
      Lanes Values{};
      if (Gathers) {
        W.read(Src, Type::I32, Values);
        shuffle(Values, Other, W.getExec(), W.getExec(), true);
      } else {
        forEachThread(W.getExec(),
                      [&](int L) { Values[Other(L)] = W.getVGPR(Src)[L]; });
      }
      W.write(Dst, Values, W.getExec());
    };
  } else {
    return false;
  }
  S.ignore("offset");
  return true;
}

bool decodeCrossLane(const Decoding &D) {
  auto [GPU, Table, S, I] = D;
  if (decodeSharedPermutation(D)) {
    I.Uses = Unit::Shared;
    I.Starts = {Access::Shared};
  } else if (decodeLaneAccess(D) || decodePermutation(D)) {
    I.Uses = Unit::Vector;
  } else {
    return false;
  }
  I.Writes = {S[0]};
  for (size_t N = 1; N != S.Operands.size(); ++N)
    I.Reads.push_back({S[N]});
  return true;
}
