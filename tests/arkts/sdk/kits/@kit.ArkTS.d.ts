export namespace process {
  const pid: number;
}

export namespace util {
  class TextEncoder {
    encodeInto(text?: string): Uint8Array;
  }
  class TextDecoder {
    static create(encoding?: string): TextDecoder;
    decodeToString(bytes: Uint8Array): string;
  }
  class Base64Helper {
    encodeToStringSync(bytes: Uint8Array): string;
  }
  function generateRandomUUID(entropyCache?: boolean): string;
}
