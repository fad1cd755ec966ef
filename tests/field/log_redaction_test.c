#include "field/log_redaction.h"

#include "support/unit_test.h"

static void assert_redacts(const char *message, const char *expected) {
  vv_buffer out = {0};
  vv_redact_log_message(&out, vv_text_of(message));
  assert_string_equal(vv_buffer_string(&out), expected);
  vv_vec_free(&out);
}

TEST(plain_words_and_measurements_stay) {
  assert_redacts("Decoding took 25.3 ms, dropped 3 frames.",
                 "Decoding took 25.3 ms, dropped 3 frames.");
  assert_redacts("  queue at 90%  after 12ms and 4 MB ", "queue at 90% after 12ms and 4 MB");
  assert_redacts("", "");
}

TEST(identifiers_go) {
  assert_redacts("mail to a.b@example.com failed", "mail to <redacted> failed");
  assert_redacts("open /home/someone/video.mp4 again", "open <redacted> again");
  assert_redacts("card 4111 1111 1111 1111 declined", "card <redacted> declined");
  assert_redacts("from 192.168.1.20 at 52.52,13.40", "from <redacted> at <redacted>");
  assert_redacts("call 5551234567 s", "call <redacted> s");
  assert_redacts("signed in as Someone Else today", "signed in as <redacted> today");
}

TEST(values_go_however_plain_they_look) {
  assert_redacts("bad password: correct horse", "bad password: <redacted>");
  assert_redacts("Bearer abcdef", "Bearer <redacted>");
  assert_redacts("typed \"my private words\" here", "typed <redacted>");
  assert_redacts("typed 'my private words", "typed <redacted>");
  assert_redacts("set title = holiday video", "set title <redacted>");
}

TEST(any_bytes_come_out_as_one_line_of_ascii) {
  uint64_t seed = 1;
  for (int round = 0; round < 5000; round++) {
    char message[24];
    for (size_t i = 0; i < sizeof message; i++) {
      message[i] = random_below(&seed, 4) ? "ab 1.\n"[random_below(&seed, 6)]
                                          : (char)(1 + random_below(&seed, 255));
    }
    vv_buffer out = {0};
    vv_redact_log_message(&out, (vv_text){message, sizeof message});
    VV_EACH (byte, &out) assert_in_range(*byte, ' ', '~');
    vv_vec_free(&out);
  }
}
