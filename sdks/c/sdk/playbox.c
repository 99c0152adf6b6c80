// The component's `run`, and the helpers of playbox.h.
#include "playbox.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static void *allocate(size_t size) {
  void *memory = calloc(1, size);
  if (!memory) abort();
  return memory;
}

static wit_string_t wit_text(const char *text) { return (wit_string_t){(uint8_t *)text, strlen(text)}; }

static char *c_text(wit_string_t text) { return memcpy(allocate(text.len + 1), text.ptr, text.len); }

char *playbox_format(const char *format, ...) {
  va_list values;
  va_start(values, format);
  size_t size = (size_t)vsnprintf(NULL, 0, format, values) + 1;
  va_end(values);
  char *text = allocate(size);
  va_start(values, format);
  vsnprintf(text, size, format, values);
  va_end(values);
  return text;
}

// The engine writes JSON without spaces, and spells only control characters as \u.
static const char *end_of_value(const char *at) {
  for (int depth = 0; *at && (depth > 0 || !strchr(",:}", *at)); at++) {
    if (*at == '"') {
      for (at++; *at != '"'; at++) at += *at == '\\';
    } else {
      depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
    }
  }
  return at;
}

static char *decode(const char *start, const char *end) {
  if (*start != '"') return c_text((wit_string_t){(uint8_t *)start, (size_t)(end - start)});
  static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
  char *text = allocate((size_t)(end - start)), *next = text;
  for (const char *at = start + 1; at < end - 1; at++) {
    if (*at != '\\') {
      *next++ = *at;
    } else if (*++at == 'u') {
      *next++ = (char)strtol((char[]){at[3], at[4], 0}, NULL, 16);
      at += 4;
    } else {
      const char *letter = strchr(letters, *at);
      *next++ = letter ? controls[letter - letters] : *at;
    }
  }
  return text;
}

static char *encode(const char *text) {
  char *json = allocate(6 * strlen(text) + 3), *next = json;
  *next++ = '"';
  for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
    if (*at < ' ' || *at == '"' || *at == '\\') {
      next += sprintf(next, "\\u%04x", *at);
    } else {
      *next++ = (char)*at;
    }
  }
  *next = '"';
  return json;
}

// In UTF-8, the characters from U+10FF80 to U+10FFFF, which each spell a byte.
static bool is_escape(const uint8_t *at) { return at[0] == 0xf4 && at[1] == 0x8f && at[2] >= 0xbe; }

static wit_string_t spelled(const uint8_t *bytes, size_t length) {
  uint8_t *text = allocate(4 * length + 1), *next = text;
  for (size_t at = 0; at < length;) {
    size_t used = bytes[at] < 0x80 ? 1 : mbrlen((const char *)bytes + at, length - at, &(mbstate_t){0});
    if (used >= (size_t)-2 || (used == 4 && is_escape(bytes + at))) {
      memcpy(next, (uint8_t[]){0xf4, 0x8f, 0xbc | bytes[at] >> 6, 0x80 | (bytes[at] & 0x3f)}, 4);
      next += 4;
      at++;
    } else {
      memcpy(next, bytes + at, used);
      next += used;
      at += used;
    }
  }
  return (wit_string_t){text, (size_t)(next - text)};
}

wit_string_t playbox_to_wit(const char *text) { return spelled((const uint8_t *)text, strlen(text)); }

char *playbox_from_wit(wit_string_t text) {
  char *bytes = allocate(text.len + 1), *next = bytes;
  for (const uint8_t *at = text.ptr; at < text.ptr + text.len; at += is_escape(at) ? 4 : 1) {
    *next++ = (char)(is_escape(at) ? at[2] << 6 | (at[3] & 0x3f) : *at);
  }
  return bytes;
}

const char *playbox_argument(const playbox_task *task, const char *name) {
  for (const char *key = task->arguments + 1; *key == '"';) {
    const char *colon = end_of_value(key), *end = end_of_value(colon + 1);
    if (strcmp(decode(key, colon), name) == 0) return decode(colon + 1, end);
    key = end + 1;
  }
  return NULL;
}

void playbox_set_json(playbox_task *task, const char *key, const char *json) {
  task->result = playbox_format("%s%s%s:%s", task->result, *task->result ? "," : "", encode(key), json);
}

void playbox_set(playbox_task *task, const char *key, const char *text) {
  playbox_set_json(task, key, encode(text));
}

bool playbox_fail(playbox_task *task, const char *parameter, const char *message) {
  task->outcome->failure.is_some = true;
  task->outcome->failure.val.message = playbox_to_wit(message);
  task->outcome->failure.val.parameter.is_some = parameter != NULL;
  if (parameter) task->outcome->failure.val.parameter.val = playbox_to_wit(parameter);
  return false;
}

bool playbox_read(playbox_task *task, const char *path, wit_list_u8_t *content) {
  playbox_module_files_query_t query = {
      .path = playbox_to_wit(path),
      .details = PLAYBOX_MODULE_FILES_DETAILS_FOLLOW | PLAYBOX_MODULE_FILES_DETAILS_CONTENT};
  playbox_module_files_list_result_option_entry_error_t answers;
  playbox_module_files_inspect(&(playbox_module_files_list_query_t){&query, 1}, &answers);
  *content = (wit_list_u8_t){NULL, 0};
  if (answers.ptr->is_err) return playbox_fail(task, NULL, playbox_from_wit(answers.ptr->val.err.message));
  if (!answers.ptr->val.ok.is_some) return true;
  playbox_module_files_entry_t *entry = &answers.ptr->val.ok.val;
  if (!entry->content.is_some) return playbox_fail(task, NULL, playbox_format("%s is not a regular file", path));
  *content = (wit_list_u8_t){entry->content.val.ptr, entry->content.val.len};
  return true;
}

static void add_diff(playbox_task *task, const char *path, wit_list_u8_t before, wit_string_t after) {
  playbox_module_task_list_diff_t *diffs = &task->outcome->diffs;
  diffs->ptr = realloc(diffs->ptr, (diffs->len + 1) * sizeof *diffs->ptr);
  if (!diffs->ptr) abort();
  diffs->ptr[diffs->len++] = (playbox_module_task_diff_t){
      .tag = PLAYBOX_MODULE_TASK_DIFF_TEXT,
      .val.text = {playbox_to_wit(path), playbox_to_wit(path), spelled(before.ptr, before.len),
                   spelled(after.ptr, after.len)}};
}

bool playbox_write(playbox_task *task, const char *path, const char *text) {
  wit_string_t after = wit_text(text);
  wit_list_u8_t before;
  if (!playbox_read(task, path, &before)) return false;
  if (before.ptr && before.len == after.len && memcmp(before.ptr, after.ptr, after.len) == 0) return true;
  task->changed = true;
  if (task->diff) add_diff(task, path, before, after);
  if (task->check) return true;

  playbox_module_files_change_t change = {
      .tag = PLAYBOX_MODULE_FILES_CHANGE_WRITE,
      .val.write = {.path = playbox_to_wit(path),
                    .content = {.tag = PLAYBOX_MODULE_FILES_CONTENT_BYTES, .val.bytes = {after.ptr, after.len}},
                    .follow = true}};
  playbox_module_files_list_applied_t applied;
  playbox_module_files_stopped_t stopped;
  return playbox_module_files_apply(&(playbox_module_files_list_change_t){&change, 1}, &applied, &stopped) ||
         playbox_fail(task, NULL, playbox_from_wit(stopped.error.message));
}

void exports_wit_run(wit_json_t *arguments, wit_context_t *context, wit_outcome_t *outcome) {
  setlocale(LC_CTYPE, "C.UTF-8");
  *outcome = (wit_outcome_t){0};
  const char *values = playbox_from_wit(*arguments);
  playbox_task task = {c_text(context->module), context->check, context->diff, false, values, "", outcome};
  if (!playbox_main(&task) && !outcome->failure.is_some) playbox_fail(&task, NULL, "The module failed");
  fflush(NULL);
  outcome->changed = task.changed;
  outcome->data = playbox_to_wit(playbox_format("{%s}", task.result));
}
