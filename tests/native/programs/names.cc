#include "marks.h"

namespace shop {

struct Cart {
  APART Cart() { sink++; }
  APART void add(int) { sink++; }
  APART void add(const char *, double) const { sink++; }
  APART int operator*(int) { return sink; }
  APART __attribute__((abi_tag("v2"))) int total() { return sink; }
};

template <typename A, typename B>
APART A first(A a, B) {
  return a;
}

}  // namespace shop

namespace shopping {
APART void list() { sink++; }
}  // namespace shopping

template <typename A, typename B>
struct AnUncommonlyLongName {};
template <typename T>
using Twice = AnUncommonlyLongName<T, T>;
using Huge = Twice<Twice<Twice<Twice<Twice<Twice<Twice<int>>>>>>>;

APART void huge(Huge *, int) { sink++; }
APART void huge(Huge *, char) { sink++; }

int main() {
  shop::Cart cart;
  cart.add(1);
  cart.add("", 1);
  sink = cart * cart.total();
  shop::first(1, 'a');
  shopping::list();
  huge(nullptr, 1);
  huge(nullptr, 'a');
}
