export namespace geoLocationManager {
  function isLocationEnabled(): boolean;
}
