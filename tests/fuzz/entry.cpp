// What libFuzzer calls.
#include <array>
#include <limits>
#include <random>

#include "fuzz/fuzzing.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    lissom::testing::read_input({reinterpret_cast<const char*>(data), size});
  } catch (const lissom::InputError& error) {
    lissom::testing::require(*error.what() != '\0');
  }
  return 0;
}

// Random bytes mostly spoil a file's syntax. So half of all changes put an extreme in a number's place.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                               unsigned seed) {
  using Limits = std::numeric_limits<double>;
  static constexpr std::array words{"0",
                                    "1",
                                    "2",
                                    "7",
                                    "-1",
                                    "0.5",
                                    "1e-9",
                                    "1e9",
                                    "1e-30",
                                    "1e30",
                                    "1e-160",
                                    "1e160",
                                    "1e-320",
                                    "1e308",
                                    "-1e308",
                                    "65536",
                                    "2147483647",
                                    "2147483648",
                                    "9223372036854775807",
                                    "nan",
                                    "inf"};
  static constexpr std::array reals{
      0.0, -1.0, 1e-300, 1e30, Limits::max(), Limits::infinity(), Limits::quiet_NaN()};
  std::mt19937 random(seed);
  if (size == 0 || random() % 2 == 0) return LLVMFuzzerMutate(data, size, most);

  std::string input(reinterpret_cast<const char*>(data), size);
  std::size_t at = random() % size;
  if (input.find('\0') != std::string::npos && random() % 2 == 0) {
    input.replace(at, sizeof(double), reinterpret_cast<const char*>(&reals[random() % reals.size()]),
                  sizeof(double));
  } else if (at = input.find_first_of("0123456789", at); at != std::string::npos) {
    at = input.find_last_not_of("0123456789.-", at) + 1;
    input.replace(at, input.find_first_not_of("0123456789.-e", at) - at, words[random() % words.size()]);
  }
  return input.copy(reinterpret_cast<char*>(data), most);
}
