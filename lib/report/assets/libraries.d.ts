/* The libraries that a page may hold. */
declare const THREE: any, Dygraph: any, katex: any;
