#pragma once

// Compiles a function once for each vector width and picks one when the program starts, so that one binary runs on
// any x86-64 machine. Arm's NEON is always there.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__)
#define STOWAGE_VECTOR_CODE __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define STOWAGE_VECTOR_CODE
#endif
