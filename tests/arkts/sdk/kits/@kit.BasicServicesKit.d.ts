export namespace systemDateTime {
  enum TimeType { STARTUP, ACTIVE }
  function getUptime(type: TimeType, inNanoseconds?: boolean): number;
}

export namespace emitter {
  interface EventData {
    data?: { [key: string]: any };
  }
  function on(eventId: string, callback: (event: EventData) => void): void;
}
