/// \file
/// Takes apart an instruction as llvm-objdump prints it.

#ifndef EMULATOR_SYNTAX_H
#define EMULATOR_SYNTAX_H

#include "Numbers.h"
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

/// All registers have one numbering. The scalar ones follow their encoding.
namespace Reg {
enum : int {
  None = -1,
  FlatScratch = 102,
  VCC = 106,
  FirstTemporary = 108,
  M0 = 124,
  Exec = 126,
  FirstVGPR = 128,
  FirstAGPR = FirstVGPR + 256,
  End = FirstAGPR + 256,
};
} // namespace Reg

/// Flat addresses with these high dwords are in LDS and on the stack.
inline constexpr U64 SharedBase = U64(1) << 48, PrivateBase = U64(2) << 48;

struct Operand {
  /// None for a constant. "off" and "null" are the constant 0.
  int First = Reg::None;
  unsigned Dwords = 0;
  I64 Integer = 0;
  std::optional<double> Real;
  /// The constant was printed in hexadecimal, so it is not an inline one.
  bool IsLiteral = false;

  /// The part that counts. A width of 0 stands for all of it.
  unsigned Shift = 0;
  unsigned Width = 0;
  bool SignExtend = false;
  bool Absolute = false;
  bool Negate = false;

  static Operand getRegister(int First, unsigned Dwords = 1);
  static Operand getConstant(I64 Value);

  bool isRegister() const { return First != Reg::None; }
  bool isVector() const { return First >= Reg::FirstVGPR; }
  Operand getDword(unsigned Index) const;
  void selectHalf(bool High) { Shift = 16 * High, Width = 16; }
};

/// It notes which modifiers are asked for, so that none is ignored by mistake.
class Syntax {
  std::map<std::string, std::string> Modifiers;
  std::set<std::string> Understood;

public:
  /// The mnemonic without the suffix of its encoding, which decoders rewrite.
  std::string Name;
  std::vector<Operand> Operands;
  /// The first dword of the encoding.
  U32 Encoding;

  Syntax(const std::string &Text, U32 Encoding);

  bool contains(std::string_view Part) const;
  /// \p Names are separated by spaces.
  bool isAnyOf(std::string_view Names) const;
  /// Replace \p Part in Name, and return whether it was there.
  bool replace(std::string_view Part, std::string_view With = "");

  /// Throws if there is no such operand.
  const Operand &operator[](size_t Index) const;

  bool has(const std::string &Modifier) {
    return getText(Modifier).has_value();
  }
  std::optional<std::string> getText(const std::string &Modifier);
  I64 getNumber(const std::string &Modifier, I64 Default = 0);
  /// A list such as [0,1,1], with \p Bits for each number, the first lowest.
  U32 getList(const std::string &Modifier, U32 Default = 0, unsigned Bits = 1);
  /// Accept modifiers that make no difference here.
  void ignore(std::string_view Names);
  void checkModifiers() const;
};

std::vector<std::string> splitWords(std::string_view Text);

#endif // EMULATOR_SYNTAX_H
