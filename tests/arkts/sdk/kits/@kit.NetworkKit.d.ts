export namespace socket {
  interface NetAddress {
    address: string;
    family?: number;
    port?: number;
  }
  interface SocketMessageInfo {
    message: ArrayBuffer;
  }
  interface TCPSendOptions {
    data: string | ArrayBuffer;
  }
  interface TCPExtraOptions {
    TCPNoDelay?: boolean;
  }
  interface TCPSocketConnection {
    send(options: TCPSendOptions): Promise<void>;
    close(): Promise<void>;
    on(type: 'message', callback: (info: SocketMessageInfo) => void): void;
    on(type: 'close' | 'error', callback: () => void): void;
  }
  interface TCPSocketServer {
    listen(address: NetAddress): Promise<void>;
    setExtraOptions(options: TCPExtraOptions): Promise<void>;
    getLocalAddress(): Promise<NetAddress>;
    on(type: 'connect', callback: (connection: TCPSocketConnection) => void): void;
  }
  function constructTCPSocketServerInstance(): TCPSocketServer;
}
