// Tells which processor and which loader a program is built for.
#include <stdint.h>
#include <string.h>

#include "playbox.h"

enum { INTERPRETER_SEGMENT = 3, LONGEST_PATH = 4096 };

typedef struct {
  char identity[16];
  uint16_t type, machine;
  uint32_t version;
  uint64_t entry, segments_offset, sections_offset;
  uint32_t flags;
  uint16_t size, segment_size, segment_count;
} header;

typedef struct {
  uint32_t type, flags;
  uint64_t offset, address, physical_address, file_size;
} segment;

static const char *architecture(uint16_t machine) {
  switch (machine) {
    case 21: return "ppc64le";
    case 62: return "x86_64";
    case 183: return "aarch64";
    case 243: return "riscv64";
    default: return "unknown";
  }
}

// The SDK has no helper for part of a file, so this calls the interface itself.
static const void *part(playbox_module_files_own_reader_t file, uint64_t offset, uint32_t length) {
  wit_list_u8_t bytes;
  playbox_module_files_error_t error;
  bool is_read = playbox_module_files_method_reader_read(playbox_module_files_borrow_reader(file), offset, length, &bytes, &error);
  return is_read && bytes.len == length ? bytes.ptr : NULL;
}

bool playbox_main(playbox_task *task) {
  wit_string_t path;
  wit_string_set(&path, playbox_argument(task, "path"));
  playbox_module_files_own_reader_t file;
  playbox_module_files_error_t error;
  if (!playbox_module_files_static_reader_open(&path, &file, &error)) {
    return playbox_fail(task, "path", playbox_format("%.*s", (int)error.message.len, error.message.ptr));
  }
  const header *head = part(file, 0, sizeof(header));
  if (!head || memcmp(head->identity, "\177ELF\2\1", 6) != 0 || head->segment_size < sizeof(segment)) {
    return playbox_fail(task, "path", "The file is not a 64-bit, little-endian ELF program");
  }
  playbox_set(task, "architecture", architecture(head->machine));

  const char *segments = part(file, head->segments_offset, (uint32_t)head->segment_size * head->segment_count);
  if (!segments) return playbox_fail(task, "path", "The file is damaged");
  for (size_t index = 0; index < head->segment_count; index++) {
    const segment *each = (const segment *)(segments + index * head->segment_size);
    if (each->type != INTERPRETER_SEGMENT) continue;
    const char *loader = each->file_size > LONGEST_PATH ? NULL : part(file, each->offset, (uint32_t)each->file_size);
    if (!loader) return playbox_fail(task, "path", "The file is damaged");
    playbox_set(task, "interpreter", playbox_format("%.*s", (int)each->file_size, loader));
    return true;
  }
  playbox_set_json(task, "interpreter", "null");
  return true;
}
