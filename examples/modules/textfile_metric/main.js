// Publishes a gauge through the node exporter's textfile collector.

import { Failure } from './.playbox/playbox.js';

/** @import { Task } from './.playbox/playbox.js' */
/** @import { TextfileMetric } from './.playbox/arguments.js' */

/** @param {unknown} text */
const oneLine = (text) => String(text).replaceAll('\\', '\\\\').replaceAll('\n', '\\n');

export const modules = {
  /**
   * @param {Task} task
   * @param {TextfileMetric} parameters
   */
  textfile_metric(task, { path, name, help, labels, value, state }) {
    if (state === 'absent') return task.remove(path);
    // One bad line makes the exporter drop the whole file.
    if (!/^[a-z_:][\w:]*$/i.test(name)) throw new Failure(`${name} is not the name of a metric`, 'name');
    const pairs = Object.keys(labels).sort().map((label) => {
      if (!/^[a-z_]\w*$/i.test(label)) throw new Failure(`${label} is not the name of a label`, 'labels');
      return `${label}="${oneLine(labels[label]).replaceAll('"', '\\"')}"`;
    });
    const lines = [`# TYPE ${name} gauge`, `${name}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${value}`];
    if (help) lines.unshift(`# HELP ${name} ${oneLine(help)}`);
    task.write(path, `${lines.join('\n')}\n`, 0o644);
  },
};
