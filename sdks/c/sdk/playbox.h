// What a playbox module in C is written with. The whole interface is in wit.h.
// An instance serves one task, so nothing needs to be freed. What is printed goes to the task's log.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "wit.h"

typedef struct {
  const char *module;
  bool check;
  bool diff;
  bool changed;
  // The arguments, as a JSON object.
  const char *arguments;
  // The result's members so far, as JSON.
  const char *result;
  playbox_module_task_outcome_t *outcome;
} playbox_task;

// The module itself, which main.c defines. It returns false once it has failed.
bool playbox_main(playbox_task *task);

// A string argument's text, or any other argument's JSON. It is NULL if the task has no such argument.
const char *playbox_argument(const playbox_task *task, const char *name);

// Sets a key of the result to a string, or to ready JSON such as `true`.
void playbox_set(playbox_task *task, const char *key, const char *text);
void playbox_set_json(playbox_task *task, const char *key, const char *json);

// Fails the task, and returns false. `parameter` is the one at fault, or NULL.
bool playbox_fail(playbox_task *task, const char *parameter, const char *message);

// Text here is any bytes, but a string of wit.h is UTF-8 and spells other bytes. These convert, into new memory.
wit_string_t playbox_to_wit(const char *text);
char *playbox_from_wit(wit_string_t text);

// Like sprintf, into new memory.
char *playbox_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Reads a file whole. `content->ptr` is NULL if there is no file.
bool playbox_read(playbox_task *task, const char *path, wit_list_u8_t *content);

// Replaces a file atomically, unless it is already right. It heeds check mode, and sets `changed` and the diff.
bool playbox_write(playbox_task *task, const char *path, const char *text);
