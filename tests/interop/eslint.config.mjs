import js from "@eslint/js";

const globals = { Buffer: "readonly", console: "readonly", process: "readonly" };

export default [
  js.configs.recommended,
  { languageOptions: { globals } },
  // The scripts of the timeline's page share one scope, whose names tsc checks.
  {
    files: ["src/**/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
];
