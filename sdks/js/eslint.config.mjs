import js from '@eslint/js';

// TypeScript knows the globals, and reports any that is undefined.
export default [js.configs.recommended, { rules: { 'no-undef': 'off' } }];
