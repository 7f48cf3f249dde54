#include "Program.h"
#include "Fault.h"
#include <algorithm>
#include <cinttypes>
#include <fstream>

/// Both halves of a dual instruction read before either writes.
static void pairUp(Instruction &X, const Instruction &Y) {
  X.Run = [RunX = X.Run, RunY = Y.Run, Dst = X.Writes.at(0)](Wave &W) {
    std::array<U32, MaxWaveSize> Other;
    std::copy_n(W.getVGPR(Dst), W.Size, Other.begin());
    RunX(W);
    std::swap_ranges(W.getVGPR(Dst), W.getVGPR(Dst) + W.Size, Other.begin());
    RunY(W);
    std::copy_n(Other.begin(), W.Size, W.getVGPR(Dst));
  };
  X.Reads.insert(X.Reads.end(), Y.Reads.begin(), Y.Reads.end());
  X.Writes.push_back(Y.Writes.at(0));
  X.IsMove = false;
}

Instruction Program::decode(const std::string &Text, U64 Address,
                            U32 Encoding) const {
  if (size_t Colons = Text.find(" :: "); Colons != std::string::npos) {
    Instruction X = decode(Text.substr(0, Colons), Address, Encoding);
    pairUp(X, decode(Text.substr(Colons + 4), Address, Encoding));
    return X;
  }

  Syntax S(Text, Encoding);
  Instruction I;
  I.Address = Address;
  for (auto *Decoder :
       {decodeControl, decodeScalarLoad, decodeScalar, decodeCrossLane,
        decodeMatrix, decodeImage, decodeVector, decodeAccess}) {
    if (Decoder({GPU, Table, S, I})) {
      S.checkModifiers();
      return I;
    }
  }
  throw Fault("unknown opcode");
}

Program::Program(const Target &GPU, const std::string &Path)
    : Table(GPU), GPU(GPU) {
  std::ifstream In(Path);
  if (!In)
    throw Fault("cannot read " + Path);
  for (std::string Line; std::getline(In, Line);) {
    size_t Comment = Line.find("//");
    U64 Address;
    U32 Encoding;
    if (!Line.starts_with('\t') || Comment == std::string::npos ||
        std::sscanf(&Line[Comment], "// %" SCNx64 ": %" SCNx32, &Address,
                    &Encoding) != 2)
      continue;
    std::string Text = Line.substr(1, Line.find_last_not_of(' ', Comment - 1));

    // What is missing is an error only if it runs.
    Instruction I;
    try {
      I = decode(Text, Address, Encoding);
    } catch (const std::exception &Error) {
      I.IsSupported = false;
      I.Run = [Why = "the emulator lacks '" + Text +
                     "': " + Error.what()](Wave &) { throw Fault(Why); };
    }
    I.Text = Text;
    I.Address = Address;
    Indices[Address] = Code.size();
    Code.push_back(std::move(I));
  }
  if (Code.empty())
    throw Fault(Path + " holds no output of llvm-objdump -d");
}

size_t Program::getIndex(U64 Address) const {
  auto Index = Indices.find(Address);
  if (Index == Indices.end())
    throw Fault("a jump goes to no instruction");
  return Index->second;
}
