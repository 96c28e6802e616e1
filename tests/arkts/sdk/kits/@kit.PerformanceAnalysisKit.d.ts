export namespace hilog {
  function info(domain: number, tag: string, format: string, ...args: any[]): void;
  function warn(domain: number, tag: string, format: string, ...args: any[]): void;
  function error(domain: number, tag: string, format: string, ...args: any[]): void;
}
