// DevEco's test runner calls this. Put Hypium suites here; the agents are tested from the PC, with hmbridge.
export default function testsuite(): void {
}
