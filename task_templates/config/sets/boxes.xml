<View>
  <Header value="Choose a label, then drag a box around each shape of that kind"/>
  <RectangleLabels name="shapes" toName="image" canRotate="false">
    <Label value="Circle" background="#c0304f"/>
    <Label value="Square" background="#0c7f8c"/>
    <Label value="Triangle" background="#7a6a00"/>
  </RectangleLabels>
  <Image name="image" value="$image" maxWidth="660px"/>
</View>
