// What a playbox module in JavaScript is written with. The whole interface can be imported too, as
// `playbox:module/files@0.1.0` and so on. Its calls are synchronous, and none of Node's modules exist.

import { apply, inspect } from 'playbox:module/files@0.1.0';
import { fetch } from 'playbox:module/net@0.1.0';
import { run } from 'playbox:module/process@0.1.0';

/** @import { Change, Entry } from 'playbox:module/files@0.1.0' */
/** @import { Context, Diff } from 'playbox:module/task@0.1.0' */
/** @import { Effect, Error as MachineError } from 'playbox:module/types@0.1.0' */

/** Fails the task without a stack. With `parameter`, playbox points at its line. */
export class Failure extends Error {
  /**
   * @param {string} message
   * @param {string} [parameter]
   */
  constructor(message, parameter) {
    super(message);
    this.parameter = parameter;
  }
}

/** Text holds a byte that is not UTF-8 as the character U+10FF00 plus that byte. */
const ESCAPES = 0x10ff00;

/** In bytes that are written as Latin-1: a character of UTF-8 that is not an escape, or else one other byte. */
const BEYOND_ASCII =
  /((?!\xf4\x8f[\xbe\xbf])(?:[\xc2-\xdf]|\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf])[\x80-\xbf])|[\x80-\xff]/g;

/**
 * As UTF-8, with each escape as its byte.
 * @param {string | Uint8Array} content
 */
export function encode(content) {
  if (typeof content !== 'string') return content;
  const latin = unescape(encodeURIComponent(content)).replace(/\xf4\x8f([\xbe\xbf])([\x80-\xbf])/g, (_, high, low) =>
    String.fromCharCode(((high.charCodeAt(0) & 3) << 6) | (low.charCodeAt(0) & 0x3f)),
  );
  return Uint8Array.from(latin, (byte) => byte.charCodeAt(0));
}

/**
 * From UTF-8. Other bytes become escapes, unless `lossy`, which then reads them all as Latin-1.
 * @param {Uint8Array} bytes
 */
export function decode(bytes, lossy = false) {
  const latin = Array.from(bytes, (byte) => String.fromCharCode(byte)).join('');
  let escaped = false;
  const text = latin.replace(BEYOND_ASCII, (byte, character) => {
    escaped ||= !character;
    return character ? decodeURIComponent(escape(character)) : String.fromCodePoint(ESCAPES + byte.charCodeAt(0));
  });
  return escaped && lossy ? latin : text;
}

/**
 * @template T
 * @param {{tag: 'ok', val: T} | {tag: 'err', val: MachineError}} answer
 */
function unwrap(answer) {
  if (answer.tag === 'err') throw new Failure(answer.val.message);
  return answer.val;
}

/**
 * Turns the error that a call to the machine throws into a failure.
 * @template T
 * @param {() => T} call
 */
function attempt(call) {
  try {
    return call();
  } catch (thrown) {
    const { payload } = /** @type {{payload?: {message?: string, error?: MachineError}}} */ (thrown);
    const message = payload?.error?.message ?? payload?.message;
    throw message ? new Failure(message) : thrown;
  }
}

/**
 * @param {string[]} command
 * @param {string | Uint8Array} stdin
 * @param {Effect} effect
 */
function execute(command, stdin, effect) {
  const output = unwrap(run([{ arguments: command, environment: [], stdin: encode(stdin), effect }])[0]);
  return { status: output.status, stdout: decode(output.stdout), stderr: decode(output.stderr) };
}

/**
 * @param {string} method
 * @param {string} url
 * @param {Record<string, string>} headers
 * @param {string | Uint8Array | undefined} sent
 * @param {Effect} effect
 */
function request(method, url, headers, sent, effect) {
  const [head, body] = attempt(() =>
    fetch({
      method,
      url,
      headers: Object.entries(headers),
      body: sent === undefined ? undefined : { tag: 'bytes', val: encode(sent) },
      tls: { verify: true },
      route: { tag: 'environment' },
      timeout: 30000n,
      decompress: true,
      effect,
    }),
  );
  return { status: head.status, headers: Object.fromEntries(head.headers), body };
}

/** The running task. Its methods that change something heed check mode, and set `changed`. */
export class Task {
  changed = false;
  /** @type {Record<string, unknown>} */
  result = {};
  /** @type {Record<string, unknown>} */
  facts = {};
  /** @type {string[]} */
  warnings = [];
  /**
   * Values that stay in the result, but are masked wherever playbox prints them.
   * @type {string[]}
   */
  secrets = [];
  /** @type {Diff[]} */
  diffs = [];
  #wantsDiffs;
  /** @type {{path: string, entry?: Entry} | undefined} */
  #lastRead;

  /** @param {Context} context */
  constructor(context) {
    this.host = context.host;
    this.check = context.check;
    this.#wantsDiffs = context.diff;
  }

  /** @param {string} path */
  #inspect(path) {
    const entry = unwrap(inspect([{ path, details: { follow: true, content: true } }])[0]) ?? undefined;
    if (entry && !entry.content) throw new Failure(`${path} is not a regular file`);
    this.#lastRead = { path, entry };
    return entry;
  }

  /**
   * Writing what was just read costs no second look.
   * @param {string} path
   */
  #before(path) {
    return this.#lastRead?.path === path ? this.#lastRead.entry : this.#inspect(path);
  }

  #willChange() {
    this.changed = true;
    this.#lastRead = undefined;
    return !this.check;
  }

  /**
   * @param {string} path
   * @param {Entry | undefined} old
   * @param {Uint8Array} content
   */
  #diff(path, old, content) {
    if (!this.#wantsDiffs) return;
    const [before, after] = [old?.content ?? encode(''), content].map((bytes) => decode(bytes));
    this.diffs.push({ tag: 'text', val: { beforeHeader: path, afterHeader: path, before, after } });
  }

  /**
   * A file's content, or undefined if there is no file.
   * @param {string} path
   */
  readBytes(path) {
    return this.#inspect(path)?.content;
  }

  /**
   * The same as text.
   * @param {string} path
   */
  read(path) {
    const content = this.readBytes(path);
    return content && decode(content);
  }

  /**
   * Replaces a file atomically, unless it is already right.
   * @param {string} path
   * @param {string | Uint8Array} content
   * @param {number} [mode]
   */
  write(path, content, mode) {
    const [before, bytes] = [this.#before(path), encode(content)];
    const isSame = before?.content?.length === bytes.length && before.content.every((byte, at) => byte === bytes[at]);
    if (isSame && (mode ?? before.mode) === before.mode) return;
    this.#diff(path, before, bytes);
    const how = { follow: true, backup: false, exclusive: false, inPlaceFallback: false, validate: [] };
    this.apply([{ tag: 'write', val: { path, content: { tag: 'bytes', val: bytes }, attributes: { mode }, ...how } }]);
  }

  /**
   * Removes a file, if it is there.
   * @param {string} path
   */
  remove(path) {
    const before = this.#before(path);
    if (!before) return;
    this.#diff(path, before, encode(''));
    this.apply([{ tag: 'remove', val: path }]);
  }

  /**
   * Makes any changes to files, in one round trip.
   * @param {Change[]} changes
   */
  apply(changes) {
    if (changes.length > 0 && this.#willChange()) attempt(() => apply(changes));
  }

  /**
   * Runs a program that changes nothing, in check mode too.
   * @param {string[]} command
   * @param {string | Uint8Array} stdin
   */
  observe(command, stdin = '') {
    return execute(command, stdin, 'observes');
  }

  /**
   * Runs a program that changes something, and fails if it does. It gives undefined in check mode.
   * @param {string[]} command
   * @param {string | Uint8Array} stdin
   */
  run(command, stdin = '') {
    if (!this.#willChange()) return undefined;
    const output = execute(command, stdin, 'changes');
    if (output.status !== 0) throw new Failure(`${command[0]} ended with status ${output.status}: ${output.stderr.trim()}`);
    return output;
  }

  /**
   * Sends a GET from the task's machine. Redirects are not followed.
   * @param {string} url
   * @param {Record<string, string>} headers
   */
  get(url, headers = {}) {
    return request('GET', url, headers, undefined, 'observes');
  }

  /**
   * Sends a request that changes something. It gives undefined in check mode.
   * @param {string} method
   * @param {string} url
   * @param {string | Uint8Array} body
   * @param {Record<string, string>} headers
   */
  send(method, url, body, headers = {}) {
    return this.#willChange() ? request(method, url, headers, body, 'changes') : undefined;
  }
}
