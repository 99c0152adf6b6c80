// Keeps a greeting in a file.
#include <stdio.h>

#include "playbox.h"

bool playbox_main(playbox_task *task) {
  const char *name = playbox_argument(task, "name");
  if (!*name) return playbox_fail(task, "name", "The name is empty");
  const char *greeting = playbox_format("Hello, %s!", name);
  printf("greeting %s\n", name);

  playbox_set(task, "greeting", greeting);
  // Writing takes care of check mode, `changed` and the diff.
  return playbox_write(task, playbox_argument(task, "path"), playbox_format("%s\n", greeting));
}
