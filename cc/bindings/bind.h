// Registers a C++ function with Embind so that only plain numbers cross:
//   T*              an address
//   Ints            the address that `ints(list)` returns
//   const Record&   the address that `ints(fields)` returns, for a struct of 32-bit fields
//   an enum         its value
#pragma once

#include <emscripten/bind.h>

#include <cstdint>
#include <type_traits>

#include "layout/shape.h"

namespace lanes {

template <class T>
struct Wire {
  using Type = std::conditional_t<std::is_enum_v<T>, int, T>;
  static T decode(Type value) { return static_cast<T>(value); }
  static Type encode(T value) { return static_cast<Type>(value); }
};

template <>
struct Wire<void> {
  using Type = void;
};

template <class T>
struct Wire<T*> {
  using Type = uint32_t;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): JavaScript holds addresses as numbers.
  static T* decode(Type address) { return reinterpret_cast<T*>(address); }
  static Type encode(T* pointer) { return reinterpret_cast<Type>(pointer); }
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

template <auto Function>
struct Adapter;

template <class Result, class... Parameters, Result (*Function)(Parameters...)>
struct Adapter<Function> {
  static typename Wire<Result>::Type call(typename Wire<Parameters>::Type... values) {
    if constexpr (std::is_void_v<Result>) {
      Function(Wire<Parameters>::decode(values)...);
    } else {
      return Wire<Result>::encode(Function(Wire<Parameters>::decode(values)...));
    }
  }
};

// `signature` is "name(first, second)": the parameter names reach the TypeScript types.
template <auto Function>
void bind(const char* signature) {
  emscripten::function(signature, &Adapter<Function>::call);
}

}  // namespace lanes
