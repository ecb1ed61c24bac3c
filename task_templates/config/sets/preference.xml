<View>
  <Style>
    .replies { display: flex; flex-wrap: wrap; gap: 16px }
    .reply { flex: 1 1 200px; border: 1px solid #c9ced6; border-radius: 8px; padding: 8px }
  </Style>
  <Header value="Someone asked a chatbot"/>
  <Text name="prompt" value="$prompt"/>
  <Header value="Click the better reply"/>
  <Pairwise name="better" toName="first,second"/>
  <View className="replies">
    <View className="reply"><Text name="first" value="$first"/></View>
    <View className="reply"><Text name="second" value="$second"/></View>
  </View>
  <Header value="Why is it better?"/>
  <TextArea name="rationale" toName="prompt" rows="2" maxSubmissions="1" editable="true" showSubmitButton="false"
            required="true" requiredMessage="Say in a few words why it is better."/>
</View>
