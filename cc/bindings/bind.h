// Registers a C++ function with Embind so that only plain numbers cross:
//   T*              an address
//   Ints            the address that `ints(list)` returns
//   const Record&   the address that `ints(fields)` returns, for a struct of 32-bit fields
//   an enum         its value
// A bool returns as 0 or 1. So js/loader/instantiate.ts can call each function as it is.
#pragma once

#include <emscripten/bind.h>

#include <cstdint>
#include <type_traits>

#include "layout/shape.h"

namespace lanes {

template <class T>
struct Wire {
  using Type = std::conditional_t<std::is_enum_v<T>, int, T>;
  static_assert(std::is_floating_point_v<Type> || (std::is_integral_v<Type> && sizeof(Type) <= 4));
  static T decode(Type value) { return static_cast<T>(value); }
};

template <class T>
struct Wire<T*> {
  using Type = uint32_t;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): JavaScript holds addresses as numbers.
  static T* decode(Type address) { return reinterpret_cast<T*>(address); }
};

template <>
struct Wire<Ints> {
  using Type = uint32_t;
  static Ints decode(Type address) {
    const int32_t* items = Wire<const int32_t*>::decode(address);
    return {items, static_cast<size_t>(items[-1])};
  }
};

template <class Record>
struct Wire<const Record&> {
  using Type = uint32_t;
  static const Record& decode(Type address) { return *Wire<const Record*>::decode(address); }
};

// JavaScript reads an integer result as signed, so an address, which may be above 2 GB, is a
// double.
template <class T>
auto encode(T result) {
  if constexpr (std::is_pointer_v<T>) {
    return static_cast<double>(reinterpret_cast<uintptr_t>(result));
  } else if constexpr (std::is_floating_point_v<T>) {
    return result;
  } else {
    static_assert(std::is_enum_v<T> || std::is_same_v<T, bool> || std::is_same_v<T, int>);
    return static_cast<int>(result);
  }
}

template <auto Function>
struct Adapter;

template <class Result, class... Parameters, Result (*Function)(Parameters...)>
struct Adapter<Function> {
  static auto call(typename Wire<Parameters>::Type... values) {
    if constexpr (std::is_void_v<Result>) {
      Function(Wire<Parameters>::decode(values)...);
    } else {
      return encode(Function(Wire<Parameters>::decode(values)...));
    }
  }
};

// `signature` is "name(first, second)": the parameter names reach the TypeScript types.
template <auto Function>
void bind(const char* signature) {
  emscripten::function(signature, &Adapter<Function>::call);
}

}  // namespace lanes
