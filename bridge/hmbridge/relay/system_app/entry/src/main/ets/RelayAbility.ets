import { UIAbility } from '@kit.AbilityKit';
import { window } from '@kit.ArkUI';
import { runSystem } from './hmbridge/System';

export default class RelayAbility extends UIAbility {
  private running: boolean = false;

  onWindowStageCreate(stage: window.WindowStage): void {
    stage.loadContent('pages/Index');
    // A locked screen would put us in the background, from where the platform refuses to connect.
    stage.getMainWindowSync().setWindowKeepScreenOn(true);
  }

  onForeground(): void {
    if (!this.running) {
      this.running = true;
      runSystem(this.context);
    }
  }
}
