export namespace cryptoFramework {
  interface DataBlob {
    data: Uint8Array;
  }
  interface Random {
    generateRandomSync(size: number): DataBlob;
  }
  interface Md {
    updateSync(input: DataBlob): void;
    digestSync(): DataBlob;
  }
  function createRandom(): Random;
  function createMd(algorithm: string): Md;
}
