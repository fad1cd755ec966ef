// The SDK's macros in a program whose every function is traced.
#include <vivace.h>

VV_CATEGORY(app, "app", "The app");

__attribute__((noinline)) static void leaf(void) { __asm__ volatile(""); }

int main(void) {
  VV_SCOPE(app, "Scope", VV_INT("number", 1), VV_STR("text", "x"), VV_REAL("real", 0.5));
  VV_BEGIN(app, "Begun");
  leaf();
  VV_END(app);
  VV_COUNTER(app, "Counter", "items", 1);
  leaf();
  return 0;
}
