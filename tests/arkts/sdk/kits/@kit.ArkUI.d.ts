export namespace window {
  interface Window {
    setWindowKeepScreenOn(on: boolean): Promise<void>;
  }
  interface WindowStage {
    loadContent(path: string): Promise<void>;
    getMainWindowSync(): Window;
  }
}
