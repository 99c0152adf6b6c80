// The component's exports, which call the `modules`, `filters` and `tests` that main.js exports.

import { write } from 'playbox:module/log@0.1.0';

import * as main from '../main.js';
import { Failure, Task } from './playbox.js';

/** @import { Context, Outcome } from 'playbox:module/task@0.1.0' */

/** @param {unknown[]} values */
function print(...values) {
  write(values.map((value) => (typeof value === 'object' && !(value instanceof Error) ? JSON.stringify(value) : String(value))).join(' '));
}

/**
 * @param {string} kind
 * @param {string} name
 * @param {unknown[]} values
 * @returns {unknown}
 */
function call(kind, name, ...values) {
  globalThis.console = { log: print, info: print, warn: print, error: print, debug: print };
  const served = Reflect.get(main, kind)?.[name];
  if (typeof served !== 'function') throw new Failure(`\`${name}\` is in module.yml, but not in the \`${kind}\` of main.js`);
  const result = served(...values);
  if (result instanceof Promise) throw new Failure(`\`${name}\` must not be async: every call to playbox is synchronous`);
  return result;
}

/** @param {unknown} error */
function explain(error) {
  if (error instanceof Failure) return { message: error.message, parameter: error.parameter };
  return { message: error instanceof Error ? `${error}\n${error.stack}`.trim() : String(error) };
}

/**
 * A filter or a test gets the value, then its arguments, and last any keywords as one object.
 * @param {string} kind
 * @param {string} name
 * @param {string} values
 * @param {string} keywords
 */
function applyJinja(kind, name, values, keywords) {
  try {
    return call(kind, name, ...JSON.parse(values), ...(keywords === '{}' ? [] : [JSON.parse(keywords)]));
  } catch (error) {
    throw explain(error).message;
  }
}

/** @type {(values: string, context: Context) => Outcome} */
export const run = (values, context) => {
  const task = new Task(context);
  /** @type {Outcome} */
  const outcome = { changed: false, skipped: false, data: '{}', diffs: task.diffs, warnings: task.warnings, secrets: task.secrets };
  try {
    try {
      call('modules', context.module, task, JSON.parse(values));
    } finally {
      outcome.changed = task.changed;
      outcome.data = JSON.stringify(task.result);
      if (Object.keys(task.facts).length > 0) outcome.facts = JSON.stringify(task.facts);
    }
  } catch (error) {
    outcome.failure = explain(error);
  }
  return outcome;
};

/** @type {(name: string, values: string, keywords: string) => string} */
export const filter = (name, values, keywords) => JSON.stringify(applyJinja('filters', name, values, keywords) ?? null);

/** @type {(name: string, values: string, keywords: string) => boolean} */
export const test = (name, values, keywords) => Boolean(applyJinja('tests', name, values, keywords));
