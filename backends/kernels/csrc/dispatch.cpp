// Finds the kernel sets that this processor can run.
#include <vector>

#include "kernels.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#elif defined(__aarch64__) && defined(__APPLE__)
#include <sys/sysctl.h>
#endif

namespace taleloom {

// The build defines TL_HAS_ and a set's name for each set that its compiler knows.
#ifdef TL_HAS_I8MM
static bool has_i8mm() {
#if defined(__linux__)
  constexpr unsigned long kI8mm = 1 << 13;  // HWCAP2_I8MM, which older headers lack
  return getauxval(AT_HWCAP2) & kI8mm;
#elif defined(__APPLE__)
  int is_there = 0;
  size_t size = sizeof is_there;
  return sysctlbyname("hw.optional.arm.FEAT_I8MM", &is_there, &size, nullptr, 0) == 0 && is_there;
#else
  return false;
#endif
}
#endif

static std::vector<const Kernels*> detect() {
  std::vector<const Kernels*> sets;
#ifdef TL_HAS_I8MM
  if (has_i8mm()) sets.push_back(&kI8mmKernels);
#endif
#if defined(__x86_64__)
  // Not __builtin_cpu_supports, whose table a library that Zig has linked never fills in.
  unsigned unused, basic = 0, wide = 0, wider = 0, saved = 0;
  __get_cpuid(1, &unused, &unused, &basic, &unused);
  __get_cpuid_count(7, 0, &unused, &wide, &wider, &unused);
  if (basic & bit_OSXSAVE) asm volatile("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
  constexpr unsigned kYmmState = 0x06, kZmmState = 0xe6;  // registers that the system must save
  const auto has = [](unsigned bits, unsigned all) { return (bits & all) == all; };
  const bool avx2 = has(saved, kYmmState) && has(basic, bit_FMA | bit_F16C) && has(wide, bit_AVX2);
  if (avx2 && has(saved, kZmmState) && has(wide, bit_AVX512BW) && has(wider, bit_AVX512VNNI)) {
    sets.push_back(&kAvx512Kernels);
  }
#ifdef TL_HAS_AVXVNNI
  constexpr unsigned kAvxVnni = 1 << 4;
  unsigned last_leaf = 0, newer = 0;
  __get_cpuid_count(7, 0, &last_leaf, &unused, &unused, &unused);
  if (last_leaf >= 1) __get_cpuid_count(7, 1, &newer, &unused, &unused, &unused);
  if (avx2 && has(newer, kAvxVnni)) sets.push_back(&kAvxVnniKernels);
#endif
  if (avx2) sets.push_back(&kAvx2Kernels);
#elif defined(__aarch64__) && defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) sets.push_back(&kNeonKernels);
#elif defined(__aarch64__) && defined(__APPLE__)
  sets.push_back(&kNeonKernels);
#endif
  sets.push_back(&kPlainKernels);
  return sets;
}

const Kernels* usable_kernels(int index) {
  static const std::vector<const Kernels*> sets = detect();
  return index >= 0 && index < static_cast<int>(sets.size()) ? sets[index] : nullptr;
}

}  // namespace taleloom
