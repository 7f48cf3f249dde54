/// \file
/// The comparisons, scalar and vector.

#include "Semantics.h"

template <typename V>
static void addRelations(SemanticsTable &T, const std::string &Suffix) {
  // The index of a name has a bit for each of less, equal, greater, unordered.
  std::vector<std::string> Names =
      splitWords(std::is_integral_v<V>
                     ? "f lt eq le gt ne ge t"
                     : "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru");
  for (unsigned Mask = 0; Mask != Names.size(); ++Mask) {
    std::string Scalar = Names[Mask] == "ne" ? "lg" : Names[Mask];
    T.add("v_cmp_" + Names[Mask] + Suffix + " s_cmp_" + Scalar + Suffix,
          [Mask](V A, V B) -> bool {
            return Mask & (A < B ? 1 : A == B ? 2 : A > B ? 4 : 8);
          });
  }
}

/// There is only a quiet NaN, and it matches both bits for NaNs.
static bool isInClass(double Value, double LeastNormal, U32 Mask) {
  if (std::isnan(Value))
    return Mask & 3;
  unsigned Rank = std::isinf(Value)                ? 3
                  : std::abs(Value) >= LeastNormal ? 2
                                                   : Value != 0;
  return Mask >> (std::signbit(Value) ? 5 - Rank : 6 + Rank) & 1;
}

void addComparisons(SemanticsTable &T) {
  addRelations<I16>(T, "_i16");
  addRelations<U16>(T, "_u16");
  addRelations<I32>(T, "_i32");
  addRelations<U32>(T, "_u32");
  addRelations<I64>(T, "_i64");
  addRelations<U64>(T, "_u64");
  addRelations<Half>(T, "_f16");
  addRelations<float>(T, "_f32");
  addRelations<double>(T, "_f64");
  T.add("v_cmp_class_f16",
        [](Half A, U16 Mask) { return isInClass(A, 0x1p-14, Mask); });
  T.add("v_cmp_class_f32",
        [](float A, U32 Mask) { return isInClass(A, 0x1p-126, Mask); });
  T.add("v_cmp_class_f64",
        [](double A, U32 Mask) { return isInClass(A, 0x1p-1022, Mask); });
}
