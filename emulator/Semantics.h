/// \file
/// The table of what ALU instructions compute. An entry is a list of mnemonics
/// and a function for one thread:
///
///   T.add("v_lshlrev_b64", [](U32 N, U64 A) -> U64 { return A << (N & 63); });
///
/// The function's types say how wide each operand is, and how its constants and
/// modifiers are read. Besides integers, float and double, there are Half and
/// BFloat, and these:
///
///   bool         SCC for a scalar instruction, else a bit of a lane mask
///   WithFlag<T>  A result, and a bool: the carry, or the new SCC
///   ThreadId     The number of the thread in its wave; it is not an operand
///
/// Encodings, modifiers, packed forms and accumulating forms need no entries.

#ifndef EMULATOR_SEMANTICS_H
#define EMULATOR_SEMANTICS_H

#include "Syntax.h"
#include "Target.h"
#include <array>
#include <functional>
#include <unordered_map>

inline constexpr unsigned MaxWaveSize = 64, MaxSources = 4;

/// The bits of a value in each thread.
using Lanes = std::array<U64, MaxWaveSize>;

enum class Type { Bit, ThreadId, I16, I32, I64, Half, BFloat, Float, Double };

unsigned getBitWidth(Type T);
inline bool isFloat(Type T) { return T >= Type::Half; }
double decodeFloat(U64 Bits, Type T);
U64 encodeFloat(double Value, Type T);

enum class ThreadId : unsigned {};

template <typename T> struct WithFlag {
  T Value;
  bool Flag;
};

struct Semantics {
  /// Computes the first Count threads, and returns their flags.
  using Function = U64(const Lanes *Sources, Lanes &Result, unsigned Count);

  /// Bit if the flag is the only result.
  Type Result;
  bool HasFlag;
  std::vector<Type> Sources;
  std::function<Function> Apply;
};

namespace detail {

template <typename T> constexpr Type typeOf() {
  if constexpr (std::is_same_v<T, bool>)
    return Type::Bit;
  else if constexpr (std::is_same_v<T, ThreadId>)
    return Type::ThreadId;
  else if constexpr (std::is_integral_v<T>)
    return sizeof(T) == 2 ? Type::I16 : sizeof(T) == 4 ? Type::I32 : Type::I64;
  else if constexpr (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? Type::Float : Type::Double;
  else if constexpr (requires(T Value) { Value.Flag; })
    return typeOf<decltype(T::Value)>();
  else
    return std::is_same_v<T, Half> ? Type::Half : Type::BFloat;
}

template <typename T> T unpack(U64 Bits) {
  if constexpr (std::is_same_v<T, float>)
    return std::bit_cast<float>(U32(Bits));
  else if constexpr (std::is_same_v<T, double>)
    return std::bit_cast<double>(Bits);
  else if constexpr (std::is_class_v<T>)
    return T::fromBits(Bits);
  else
    return static_cast<T>(Bits);
}

template <typename T> WithFlag<U64> pack(T Value) {
  if constexpr (std::is_same_v<T, bool>)
    return {0, Value};
  else if constexpr (std::is_integral_v<T>)
    return {std::make_unsigned_t<T>(Value), false};
  else if constexpr (std::is_floating_point_v<T>)
    return {bitsOf(Value), false};
  else if constexpr (requires { Value.Flag; })
    return {pack(Value.Value).Value, Value.Flag};
  else
    return {Value.Bits, false};
}

template <typename F, typename R, typename... Args, size_t... Is>
Semantics describe(F Fn, std::index_sequence<Is...>) {
  constexpr bool HasFlag =
      std::is_same_v<R, bool> || requires(R Value) { Value.Flag; };
  auto Apply = [Fn](const Lanes *Sources, Lanes &Result, unsigned Count) {
    U64 Flags = 0;
    for (unsigned L = 0; L != Count; ++L) {
      WithFlag<U64> One = pack(Fn(unpack<Args>(Sources[Is][L])...));
      Result[L] = One.Value;
      Flags |= U64(One.Flag) << L;
    }
    return Flags;
  };
  return {typeOf<R>(), HasFlag, {typeOf<Args>()...}, Apply};
}

template <typename F, typename R, typename... Args>
Semantics describe(F Fn, R (F::*)(Args...) const) {
  return describe<F, R, Args...>(Fn, std::index_sequence_for<Args...>());
}

} // namespace detail

class SemanticsTable {
  std::unordered_map<std::string, Semantics> Entries;

  void insert(std::string_view Names, const Semantics &Entry);

public:
  explicit SemanticsTable(const Target &GPU);

  /// \p Names are separated by spaces.
  template <typename F> void add(std::string_view Names, F Fn) {
    insert(Names, detail::describe(Fn, &F::operator()));
  }

  const Semantics *find(const std::string &Name) const;
};

void addScalarOperations(SemanticsTable &T);
void addIntegerOperations(SemanticsTable &T);
void addFloatOperations(SemanticsTable &T, const Target &GPU);
void addComparisons(SemanticsTable &T);

#endif // EMULATOR_SEMANTICS_H
