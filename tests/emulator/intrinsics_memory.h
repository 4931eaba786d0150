// Cache hints, fences and atomics. A thread is interrupted only where it waits, so all are plain.
#pragma once

#include "cuda_runtime.h"

#define DEFINE_LOAD(name)                                                                          \
    template <typename T>                                                                          \
    T name(const T *address) {                                                                     \
        return *address;                                                                           \
    }
DEFINE_LOAD(__ldg)
DEFINE_LOAD(__ldca)
DEFINE_LOAD(__ldcg)
DEFINE_LOAD(__ldcs)
DEFINE_LOAD(__ldcv)
DEFINE_LOAD(__ldlu)
#undef DEFINE_LOAD

#define DEFINE_STORE(name)                                                                         \
    template <typename T>                                                                          \
    void name(T *address, Converted<T> value) {                                                    \
        *address = value;                                                                          \
    }
DEFINE_STORE(__stcg)
DEFINE_STORE(__stcs)
DEFINE_STORE(__stwb)
DEFINE_STORE(__stwt)
#undef DEFINE_STORE

inline void __threadfence() {
}

inline void __threadfence_block() {
}

#define DEFINE_ATOMIC(name, updated)                                                               \
    template <typename T>                                                                          \
    T name(T *address, Converted<T> value) {                                                       \
        T old = *address;                                                                          \
        *address = updated;                                                                        \
        return old;                                                                                \
    }
DEFINE_ATOMIC(atomicAdd, old + value)
DEFINE_ATOMIC(atomicSub, old - value)
DEFINE_ATOMIC(atomicMin, value < old ? value : old)
DEFINE_ATOMIC(atomicMax, value > old ? value : old)
DEFINE_ATOMIC(atomicAnd, (old & value))
DEFINE_ATOMIC(atomicOr, old | value)
DEFINE_ATOMIC(atomicXor, old ^ value)
DEFINE_ATOMIC(atomicExch, value)
DEFINE_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
#undef DEFINE_ATOMIC

template <typename T>
T atomicCAS(T *address, Converted<T> expected, Converted<T> value) {
    return *address == expected ? atomicExch(address, value) : *address;
}
