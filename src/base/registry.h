// Lists that the linker gathers, so that no central file grows with each command or test.
#pragma once

#define REGISTER_IN(list, Type, object)                                                            \
    static const Type *const object##_entry __attribute__((used, section(#list))) = &(object)

#define DECLARE_REGISTRY(list, Type)                                                               \
    extern const Type *const __start_##list[], *const __stop_##list[]
#define REGISTRY_ITEMS(list) (__start_##list)
#define REGISTRY_COUNT(list) ((size_t)(__stop_##list - __start_##list))
