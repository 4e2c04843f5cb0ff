/* What the tests use of Node.js. */
declare const process: any, __dirname: string, Buffer: any;
declare module "assert";
declare module "child_process";
declare module "fs";
declare module "net";
declare module "os";
declare module "path";
declare module "url";
