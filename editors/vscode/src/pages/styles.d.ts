// A page imports its style sheet, which the bundler writes beside its script.
declare module '*.css';
