/* The libraries that a page may hold. */
declare const THREE: any, katex: any;
