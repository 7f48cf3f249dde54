#include "Syntax.h"
#include "Fault.h"
#include <algorithm>
#include <cstdio>
#include <cstring>

Operand Operand::getRegister(int First, unsigned Dwords) {
  Operand Op;
  Op.First = First;
  Op.Dwords = Dwords;
  return Op;
}

Operand Operand::getConstant(I64 Value) {
  Operand Op;
  Op.Integer = Value;
  return Op;
}

Operand Operand::getDword(unsigned Index) const {
  return isRegister() ? getRegister(First + Index) : *this;
}

/// Spaces and commas separate words, unless they are in brackets.
std::vector<std::string> splitWords(std::string_view Text) {
  std::vector<std::string> Words(1);
  int Depth = 0;
  for (char C : Text) {
    Depth += (C == '[' || C == '(') - (C == ']' || C == ')');
    if (Depth || (C != ' ' && C != ','))
      Words.back() += C;
    else if (!Words.back().empty())
      Words.emplace_back();
  }
  if (Words.back().empty())
    Words.pop_back();
  return Words;
}

static bool unwrap(std::string &Word, std::string_view Open,
                   std::string_view Close) {
  if (!Word.starts_with(Open) || !Word.ends_with(Close))
    return false;
  Word = Word.substr(Open.size(), Word.size() - Open.size() - Close.size());
  return true;
}

static std::optional<Operand> parseRegister(const std::string &Word) {
  static const std::map<std::string, Operand> Named = {
      {"vcc", Operand::getRegister(Reg::VCC, 2)},
      {"vcc_lo", Operand::getRegister(Reg::VCC)},
      {"vcc_hi", Operand::getRegister(Reg::VCC + 1)},
      {"exec", Operand::getRegister(Reg::Exec, 2)},
      {"exec_lo", Operand::getRegister(Reg::Exec)},
      {"exec_hi", Operand::getRegister(Reg::Exec + 1)},
      {"flat_scratch", Operand::getRegister(Reg::FlatScratch, 2)},
      {"flat_scratch_lo", Operand::getRegister(Reg::FlatScratch)},
      {"flat_scratch_hi", Operand::getRegister(Reg::FlatScratch + 1)},
      {"m0", Operand::getRegister(Reg::M0)},
      {"off", Operand()},
      {"null", Operand()},
      {"src_shared_base", Operand::getConstant(SharedBase)},
      {"src_private_base", Operand::getConstant(PrivateBase)}};
  static const std::map<std::string, int> Banks = {
      {"s", 0},
      {"ttmp", Reg::FirstTemporary},
      {"v", Reg::FirstVGPR},
      {"a", Reg::FirstAGPR}};
  if (Named.contains(Word))
    return Named.at(Word);

  size_t Length = Word.find_first_of("[0123456789");
  auto Bank = Banks.find(Word.substr(0, Length));
  if (Length == std::string::npos || Bank == Banks.end())
    return std::nullopt;
  int Low, High;
  if (std::sscanf(&Word[Length], "[%d:%d]", &Low, &High) != 2)
    Low = High = std::stoi(Word.substr(Length));
  Operand Op = Operand::getRegister(Bank->second + Low, High - Low + 1);
  if (Word.ends_with(".l") || Word.ends_with(".h"))
    Op.selectHalf(Word.back() == 'h');
  return Op;
}

static std::optional<Operand> parseNumber(const std::string &Word) {
  if (!std::isdigit(Word[Word[0] == '-']))
    return std::nullopt;
  Operand Op;
  Op.IsLiteral = Word.starts_with("0x");
  if (Word.find('.') != std::string::npos)
    Op.Real = std::stod(Word);
  else
    Op.Integer = std::stoull(Word, nullptr, 0);
  return Op;
}

static std::optional<Operand> parseOperand(std::string Word) {
  bool Negate = unwrap(Word, "neg(", ")") ||
                (!std::isdigit(Word[1]) && unwrap(Word, "-", ""));
  bool Absolute = unwrap(Word, "|", "|");
  bool SignExtend = unwrap(Word, "sext(", ")");
  unwrap(Word, "lit(", ")");
  std::optional<Operand> Op = parseRegister(Word);
  if (!Op)
    Op = parseNumber(Word);
  if (Op) {
    Op->Negate = Negate;
    Op->Absolute = Absolute;
    Op->SignExtend = SignExtend;
  }
  return Op;
}

Syntax::Syntax(const std::string &Text, U32 Encoding) : Encoding(Encoding) {
  std::vector<std::string> Words = splitWords(Text);
  Name = Words.at(0);
  for (const char *Suffix : {"_dpp", "_sdwa", "_e32", "_e64"})
    unwrap(Name, "", Suffix);
  // The same operations under their later names.
  replace("and_not1", "andn2");
  replace("or_not1", "orn2");
  replace("_nc_", "_");
  replace("_num_", "_");

  for (size_t I = 1; I != Words.size(); ++I) {
    std::string &Word = Words[I];
    // An image instruction lists its address registers in brackets.
    bool IsList = unwrap(Word, "[", "]");
    for (const std::string &Item :
         IsList ? splitWords(Word) : std::vector{Word}) {
      size_t Colon = std::min(Item.find_first_of(":("), Item.size());
      if (std::optional<Operand> Op = parseOperand(Item))
        Operands.push_back(*Op);
      else
        Modifiers[Item.substr(0, Colon)] =
            Colon == Item.size() ? "1" : Item.substr(Colon + 1);
    }
  }
}

bool Syntax::contains(std::string_view Part) const {
  return Name.find(Part) != std::string::npos;
}

bool Syntax::isAnyOf(std::string_view Names) const {
  for (size_t At = 0; (At = Names.find(Name, At)) != Names.npos; ++At) {
    size_t End = At + Name.size();
    if ((!At || Names[At - 1] == ' ') &&
        (End == Names.size() || Names[End] == ' '))
      return true;
  }
  return false;
}

bool Syntax::replace(std::string_view Part, std::string_view With) {
  if (!contains(Part))
    return false;
  Name.replace(Name.find(Part), Part.size(), With);
  return true;
}

const Operand &Syntax::operator[](size_t Index) const {
  if (Index >= Operands.size())
    throw Fault("too few operands");
  return Operands[Index];
}

std::optional<std::string> Syntax::getText(const std::string &Modifier) {
  if (!Modifiers.contains(Modifier))
    return std::nullopt;
  Understood.insert(Modifier);
  return Modifiers.at(Modifier);
}

I64 Syntax::getNumber(const std::string &Modifier, I64 Default) {
  std::optional<std::string> Text = getText(Modifier);
  return Text ? std::stoll(*Text, nullptr, 0) : Default;
}

U32 Syntax::getList(const std::string &Modifier, U32 Default, unsigned Bits) {
  std::optional<std::string> Text = getText(Modifier);
  if (!Text)
    return Default;
  U32 List = 0, Shift = 0;
  for (char C : *Text) {
    if (std::isdigit(C)) {
      List |= U32(C - '0') << Shift;
      Shift += Bits;
    }
  }
  return List;
}

void Syntax::ignore(std::string_view Names) {
  if (!Modifiers.empty())
    for (const std::string &Modifier : splitWords(Names))
      getText(Modifier);
}

void Syntax::checkModifiers() const {
  for (const auto &Modifier : Modifiers)
    if (!Understood.contains(Modifier.first))
      throw Fault("unknown modifier " + Modifier.first);
}
