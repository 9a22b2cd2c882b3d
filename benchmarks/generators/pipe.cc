// Writes the words of $GENERATOR for a seed, until the reader goes.
#include "words.h"

int main(int count, char** arguments) {
  if (count != 2) return std::fputs("usage: GENERATOR=NAME pipe SEED\n", stderr), 2;
  const Words next = Generator(std::stoull(arguments[1]));
  std::array<uint32_t, 16384> words;
  do {
    for (uint32_t& word : words) word = next();
  } while (std::fwrite(words.data(), sizeof words, 1, stdout) == 1);
}
