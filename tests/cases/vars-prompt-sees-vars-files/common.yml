usual_stage: trial
