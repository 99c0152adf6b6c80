// Keeps a greeting in a file.

import { Failure } from './.playbox/playbox.js';

/** @import { Task } from './.playbox/playbox.js' */
/** @import { ExampleModule } from './.playbox/arguments.js' */

export const modules = {
  /**
   * @param {Task} task
   * @param {ExampleModule} parameters
   */
  example_module(task, { path, name }) {
    if (!name) throw new Failure('The name is empty', 'name');
    const greeting = `Hello, ${name}!`;
    console.log('greeting', name);

    // Writing takes care of check mode, `changed` and the diff.
    task.write(path, `${greeting}\n`);
    task.result.greeting = greeting;
  },
};
