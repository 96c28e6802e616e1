@Entry
@Component
struct Index {
  build() {
    Column() {
      Text('hmbridge is testing agents. Leave this app in front.')
    }
    .padding(24)
  }
}
