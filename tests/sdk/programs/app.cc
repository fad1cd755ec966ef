#include <vivace.h>

#include <stdexcept>
#include <string>

VV_CATEGORY(app, "app");

namespace {

template <typename Size>
void fail(Size size) {
  VV_SCOPE(app, "throws", VV_STR("text", std::string(size, 'x').c_str()));
  [] { VV_COUNTER(app, "level", "count", 2.5); }();
  throw std::runtime_error("expected");
}

struct Global {
  ~Global() { VV_INSTANT(app, "destroyed"); }
} global;

}  // namespace

int main() {
  vv_init(nullptr);
  try {
    fail(100);
  } catch (const std::runtime_error &) {
    VV_INSTANT(app, "caught");
  }
}
